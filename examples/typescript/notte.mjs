// Notte's own client, pointed at the server by NOTTE_API_URL. The argument is the page to start on.
import { NotteClient } from "notte-sdk";

const client = new NotteClient();
await client.Session({ open_viewer: true }).use(async (session) => {
  const agent = client.Agent({ session, reasoning_model: "gemini/gemini-3.5-flash", use_vision: true, max_steps: 15 });
  const result = await agent.run({ task: "Find contact email", url: process.argv[2] });
  console.log(JSON.stringify([result.success, result.answer]));
});
// The client leaves a timer of five minutes running.
process.exit();
