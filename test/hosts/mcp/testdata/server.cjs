// An MCP server of an older revision with two tools. Like the filesystem server, it asks for roots as it starts.
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const tool = (name, description) => ({ name, description, inputSchema: { type: "object", properties: { port: { type: "string" } } } });
let root = "unknown";

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    send({ id, result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "harbour", version: "1" } } });
  } else if (method === "notifications/initialized" || method === "notifications/roots/list_changed") {
    send({ id: "roots", method: "roots/list" });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [tool("high_water", "Get the time of high water at a port"), tool("drain", "Drain a dock")] } });
  } else if (method === "tools/call") {
    const text = `${params.name} ran at ${params.arguments.port} with key ${process.env.HARBOUR_KEY} in ${root}`;
    send({ id, result: { content: [{ type: "text", text }] } });
  } else if (method === undefined) {
    root = result?.roots[0]?.uri ?? root;
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "method not found" } });
  }
});
