import Accordion from "@mui/material/Accordion";
import AccordionDetails from "@mui/material/AccordionDetails";
import AccordionSummary from "@mui/material/AccordionSummary";
import Autocomplete from "@mui/material/Autocomplete";
import Button from "@mui/material/Button";
import FormControlLabel from "@mui/material/FormControlLabel";
import MenuItem from "@mui/material/MenuItem";
import Slider from "@mui/material/Slider";
import Switch from "@mui/material/Switch";
import TextField from "@mui/material/TextField";
import { DataGrid } from "@mui/x-data-grid";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { DateField } from "@mui/x-date-pickers/DateField";
import { DatePicker } from "@mui/x-date-pickers/DatePicker";
import { LocalizationProvider } from "@mui/x-date-pickers/LocalizationProvider";
import dayjs from "dayjs";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { LICENCES, ORDERS, summary, WEEKS } from "./records.js";
import { main, PAGE, show } from "./shown.js";

const COLUMNS = [
  { field: "customer", headerName: "Customer", width: 200 },
  { field: "city", headerName: "City", width: 200, editable: true },
  { field: "quantity", headerName: "Quantity", width: 200, editable: true, type: "number" },
];
const WIDE_COLUMNS = [
  ...COLUMNS,
  ...WEEKS.map((field) => ({ field, width: 150 })),
  { field: "invoice", headerName: "Invoice", width: 150 },
  {
    field: "approve",
    headerName: "Actions",
    width: 150,
    renderCell: ({ row }) => (
      <Button onClick={() => show({ approved: row.customer })}>Approve</Button>
    ),
  },
];

function Grid({ columns }) {
  const [orders, setOrders] = useState(ORDERS);
  useEffect(() => show({ orders: summary(orders) }));
  const update = (edited) => {
    setOrders((all) => all.map((order) => (order.id === edited.id ? edited : order)));
    return edited;
  };
  return (
    <div style={{ height: 400 }}>
      <DataGrid
        columns={columns}
        rows={orders}
        processRowUpdate={update}
        onMenuOpen={({ target }) => show({ menu: target.closest("[data-field]").dataset.field })}
      />
    </div>
  );
}

function Dates({ Field }) {
  const [date, setDate] = useState(dayjs("2024-03-04"));
  useEffect(() => show({ date: date?.format("YYYY-MM-DD") ?? null }));
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <Field label="Delivery" value={date} onChange={setDate} />
    </LocalizationProvider>
  );
}

function Controls() {
  const [licence, setLicence] = useState(null);
  const [plan, setPlan] = useState("Free");
  const [discount, setDiscount] = useState(20);
  const [alerts, setAlerts] = useState(false);
  const [expanded, setExpanded] = useState(false);
  useEffect(() => show({ licence, plan, discount, alerts, expanded }));
  return (
    <>
      <Autocomplete
        options={LICENCES}
        value={licence}
        onChange={(_, value) => setLicence(value)}
        renderInput={(props) => <TextField {...props} label="Licence" />}
      />
      <TextField select label="Plan" value={plan} onChange={({ target }) => setPlan(target.value)}>
        {["Free", "Team Plus", "Team"].map((name) => (
          <MenuItem key={name} value={name}>
            {name}
          </MenuItem>
        ))}
      </TextField>
      <Slider aria-label="Discount" value={discount} onChange={(_, value) => setDiscount(value)} />
      <FormControlLabel
        label="Alerts"
        control={<Switch checked={alerts} onChange={(_, value) => setAlerts(value)} />}
      />
      <Accordion expanded={expanded} onChange={(_, value) => setExpanded(value)}>
        <AccordionSummary>Billing</AccordionSummary>
        <AccordionDetails>
          <Button onClick={() => show({ renewed: true })}>Renew</Button>
        </AccordionDetails>
      </Accordion>
    </>
  );
}

const PAGES = {
  grid: <Grid columns={COLUMNS} />,
  "wide-grid": <Grid columns={WIDE_COLUMNS} />,
  "date-picker": <Dates Field={DatePicker} />,
  "date-field": <Dates Field={DateField} />,
  controls: <Controls />,
};

createRoot(main).render(PAGES[PAGE]);
