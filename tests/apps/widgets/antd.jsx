import { Button, DatePicker, Form, Input, InputNumber, Select, Slider, Table, Tree } from "antd";
import dayjs from "dayjs";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { LICENCES, ORDERS, WEEKS } from "./records.js";
import { main, PAGE, show } from "./shown.js";

function Controls() {
  const [licence, setLicence] = useState(null);
  const [discount, setDiscount] = useState(20);
  useEffect(() => show({ licence, discount }));
  return (
    <Form layout="vertical">
      <Form.Item label="Licence" htmlFor="licence">
        <Select
          id="licence"
          showSearch
          options={LICENCES.map((value) => ({ value, label: value }))}
          value={licence}
          onChange={setLicence}
        />
      </Form.Item>
      <Slider ariaLabelForHandle="Discount" value={discount} onChange={setDiscount} />
    </Form>
  );
}

function Dates() {
  const [date, setDate] = useState(dayjs("2024-03-04"));
  useEffect(() => show({ date: date?.format("YYYY-MM-DD") ?? null }));
  return (
    <Form layout="vertical">
      <Form.Item label="Reference" name="reference">
        <Input />
      </Form.Item>
      <Form.Item label="Delivery" htmlFor="delivery">
        <DatePicker id="delivery" value={date} onChange={setDate} />
      </Form.Item>
    </Form>
  );
}

function Booking() {
  useEffect(() => show({ saved: null, refused: [] }), []);
  return (
    <Form
      layout="vertical"
      initialValues={{ guest: "Ada", seats: 2 }}
      onFinish={(saved) => show({ saved, refused: [] })}
      onFinishFailed={({ errorFields }) => show({ refused: errorFields.flatMap(({ name }) => name) })}
    >
      <Form.Item
        label="Guest"
        name="guest"
        validateTrigger="onSubmit"
        rules={[{ required: true, message: "Say who is coming" }]}
      >
        <Input />
      </Form.Item>
      <Form.Item label="Seats" name="seats">
        <InputNumber min={1} max={10} />
      </Form.Item>
      <Button htmlType="submit">Save</Button>
    </Form>
  );
}

const node = (title, ...children) => ({ title, key: title, children });
const FOLDERS = [
  node("Invoices", node("Paid"), node("Overdue")),
  node("Contracts", node("Leases"), node("Suppliers")),
];

function Folders() {
  const [expanded, setExpanded] = useState([]);
  useEffect(() => show({ expanded }));
  return <Tree treeData={FOLDERS} expandedKeys={expanded} onExpand={setExpanded} />;
}

const column = (title, dataIndex) => ({ title, dataIndex, width: 150 });
const COLUMNS = [
  column("Customer", "customer"),
  ...WEEKS.map((week) => column(week, week)),
  column("Invoice", "invoice"),
  {
    ...column("Actions", "customer"),
    key: "actions",
    render: (customer) => <Button onClick={() => show({ approved: customer })}>Approve</Button>,
  },
];

function Orders() {
  useEffect(() => show({ approved: null }), []);
  return (
    <Table
      columns={COLUMNS}
      dataSource={ORDERS}
      rowKey="id"
      pagination={false}
      scroll={{ x: "max-content", y: 340 }}
    />
  );
}

const PAGES = {
  controls: <Controls />,
  "date-picker": <Dates />,
  form: <Booking />,
  tree: <Folders />,
  "wide-grid": <Orders />,
};

createRoot(main).render(PAGES[PAGE]);
