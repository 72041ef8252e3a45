import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import { ORDERS, summary, WEEKS } from "./records.js";
import { main, PAGE, show } from "./shown.js";

ModuleRegistry.registerModules([AllCommunityModule]);

function approveButton({ data }) {
  const button = document.createElement("button");
  button.textContent = "Approve";
  button.onclick = () => show({ approved: data.customer });
  return button;
}

const COLUMNS = [
  { field: "customer", filter: true },
  { field: "city", filter: true, editable: true },
  { field: "quantity", filter: true, editable: true },
];
const FURTHER_COLUMNS = [
  ...WEEKS.map((field) => ({ field, width: 150 })),
  { field: "invoice", width: 150 },
  { headerName: "Actions", width: 150, cellRenderer: approveButton },
];

// The grid writes its edits into the rows that it was given.
const showOrders = () => show({ orders: summary(ORDERS) });

main.innerHTML = '<div style="height: 400px"></div>';
createGrid(main.firstChild, {
  columnDefs: PAGE === "wide-grid" ? [...COLUMNS, ...FURTHER_COLUMNS] : COLUMNS,
  rowData: ORDERS,
  onFirstDataRendered: showOrders,
  onCellValueChanged: showOrders,
  onFilterOpened: ({ column }) => show({ menu: column.getColId() }),
});
