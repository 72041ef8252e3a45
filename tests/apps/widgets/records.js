// The one in the middle is contained in the other two.
export const LICENCES = ["AGPL-3.0", "GPL-3.0", "LGPL-3.0"];

// Far wider together than any of the tables.
export const WEEKS = Array.from({ length: 16 }, (_, index) => `Week ${index + 1}`);

const CUSTOMERS = [
  "Acme", "Borealis", "Cobalt", "Dynamo", "Everest", "Fathom", "Granite", "Harbour", "Indigo",
  "Juniper", "Kestrel", "Lantern", "Meridian", "Nimbus", "Orchard", "Pinnacle",
];
const CITIES = ["Oslo", "Lyon", "Porto"];

// More than a grid shows at once. Cities and quantities repeat, so only its row tells a cell apart.
export const ORDERS = CUSTOMERS.map((customer, row) => ({
  id: customer,
  customer,
  city: CITIES[row % CITIES.length],
  quantity: 12 * (1 + (row % 2)),
  invoice: `INV-${7001 + row}`,
  ...Object.fromEntries(WEEKS.map((week, column) => [week, 100 + row * WEEKS.length + column])),
}));

export const summary = (orders) =>
  Object.fromEntries(orders.map(({ customer, city, quantity }) => [customer, { city, quantity }]));
