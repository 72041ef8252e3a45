// Calls the routes that Notte's client lacks. The types come from:
//   webtiller serve --openapi > openapi.json && npx openapi-typescript openapi.json -o api.ts
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

declare const process: { argv: string[]; env: Record<string, string> };

const [baseUrl, url] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.WEBTILLER_API_KEY}` };
const server = createClient<paths>({ baseUrl, headers });

const { data: session, error } = await server.POST("/sessions/start", { body: {} });
if (!session) throw new Error(error.message);
const params = { path: { session_id: session.session_id } };

await server.POST("/sessions/{session_id}/page/execute", { params, body: { type: "goto", url } });
const { data: acted } = await server.POST("/sessions/{session_id}/page/act", {
  params,
  body: { instruction: "type Ada in Name and click Save", max_steps: 5 },
});
console.log(acted?.steps.map((step) => step.operation).join(" "));
await server.DELETE("/sessions/{session_id}/stop", { params });
