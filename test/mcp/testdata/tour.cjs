// Visits every feature of a reference server with the TypeScript client, and prints what came back.
// Usage: tour.cjs SERVER NEGOTIATION PREFIX COMMAND [ARGUMENT…]
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");
const { pathToFileURL } = require("node:url");

const [server, mode, prefix, command, ...args] = process.argv.slice(2);
const seen = {};
const client = new Client(
  { name: "tour", version: "1" },
  {
    capabilities: { sampling: {}, elicitation: { form: {} }, roots: { listChanged: true } },
    versionNegotiation: { mode },
  },
);
const isStateless = () => client.getNegotiatedProtocolVersion() >= "2026-07-28";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const captureOutcome = (promise) => promise.catch(({ code, message }) => ({ code, message }));
const callTool = (name, input = {}, options) =>
  captureOutcome(client.callTool({ name: prefix + name, arguments: input }, options));
const stripPrefix = (items) => items.map((item) => ({ ...item, name: item.name.slice(prefix.length) }));
const waitForNotification = (method) =>
  new Promise((resolve) => client.setNotificationHandler(method, ({ params }) => resolve(params)));

async function retryUntil(attempt, isSatisfied) {
  for (let tries = 0; ; tries++) {
    const result = await attempt();
    if (isSatisfied(JSON.stringify(result)) || tries === 300) return result;
    await sleep(100);
  }
}

client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL("rooted").href, name: "rooted" }] }));
client.setRequestHandler("sampling/createMessage", ({ params }) => {
  seen.samplingRequest = params;
  return { role: "assistant", model: "none", content: { type: "text", text: "sampled" } };
});
client.setRequestHandler("elicitation/create", ({ params }) => {
  seen.elicitationRequest = params;
  return { action: "accept", content: { name: "Tern" } };
});

const tours = {
  async everything() {
    // The server adds the tools that need the client's capabilities after the handshake.
    await retryUntil(
      () => client.listTools(undefined, { cacheMode: "bypass" }),
      (listed) => listed.includes("trigger-sampling-request"),
    );
    seen.echo = await callTool("echo", { message: "ü <&> \u2028" });
    seen.badArguments = await callTool("get-sum", { a: "one" });
    seen.image = await callTool("get-tiny-image");
    seen.annotated = await callTool("get-annotated-message", { messageType: "error", includeImage: true });
    seen.structured = await callTool("get-structured-content", { location: "Chicago" });
    seen.links = await callTool("get-resource-links", { count: 2 });
    seen.linked = await client.readResource({ uri: seen.links.content[2].uri });
    seen.sampling = await callTool("trigger-sampling-request", { prompt: "hello" });
    seen.elicitation = await callTool("trigger-elicitation-request");
    seen.roots = await callTool("get-roots-list");

    seen.progress = [];
    const onprogress = ({ progress, total }) => progress <= 2 && total === 4 && seen.progress.push([progress, total]);
    seen.long = await callTool("trigger-long-running-operation", { duration: 1, steps: 4 }, { onprogress });
    const cancel = new AbortController();
    seen.cancelled = await callTool(
      "trigger-long-running-operation",
      { duration: 3, steps: 30 },
      { signal: cancel.signal, onprogress: () => cancel.abort("enough") },
    );

    seen.resources = (await client.listResources()).resources;
    seen.templates = (await client.listResourceTemplates()).resourceTemplates;
    seen.read = await client.readResource({ uri: seen.resources[0].uri });
    seen.unreadable = await captureOutcome(client.readResource({ uri: "demo://nothing" }));
    seen.prompts = stripPrefix((await client.listPrompts()).prompts);
    seen.prompt = await client.getPrompt({ name: prefix + "args-prompt", arguments: { city: "Oslo" } });
    seen.completedPrompt = await client.complete({
      ref: { type: "ref/prompt", name: prefix + "completable-prompt" },
      argument: { name: "department", value: "E" },
    });
    seen.completedTemplate = await client.complete({
      ref: { type: "ref/resource", uri: seen.templates[0].uriTemplate },
      argument: { name: "resourceId", value: "3" },
    });

    const [updated, changed] = [
      waitForNotification("notifications/resources/updated"),
      waitForNotification("notifications/resources/list_changed"),
    ];
    const { uri } = seen.resources[0];
    await (isStateless()
      ? client.listen({ resourcesListChanged: true, resourceSubscriptions: [uri] })
      : client.subscribeResource({ uri }));
    await callTool("toggle-subscriber-updates");
    seen.updated = (await updated).uri;
    await callTool("toggle-subscriber-updates");
    seen.added = await callTool("gzip-file-as-resource", { name: "a.gz", data: "data:text/plain,a" });
    await changed;
    seen.addedRead = await client.readResource({ uri: seen.added.content[0].uri });

    if (!isStateless()) {
      await client.setLoggingLevel("debug");
      const logged = waitForNotification("notifications/message");
      await callTool("toggle-simulated-logging");
      await logged;
      await callTool("toggle-simulated-logging");
    }
  },

  async filesystem() {
    seen.allowed = await retryUntil(
      () => callTool("list_allowed_directories"),
      (listed) => listed.includes("rooted"),
    );
    const path = require("node:path").resolve("rooted/a.txt");
    seen.written = await callTool("write_file", { path, content: "one\n" });
    seen.edited = await callTool("edit_file", { path, edits: [{ oldText: "one", newText: "two" }] });
    seen.read = await callTool("read_text_file", { path });
    seen.outside = await callTool("write_file", { path: require("node:path").resolve("outside.txt"), content: "no" });
  },

  async memory() {
    seen.created = await callTool("create_entities", {
      entities: [{ name: "Tern", entityType: "bird", observations: ["flies far"] }],
    });
    seen.found = await callTool("search_nodes", { query: "flies" });
    seen.deleted = await callTool("delete_entities", { entityNames: ["Tern"] });
    seen.graph = await callTool("read_graph");
  },
};

// The fields that 2026-07-28 adds to every result have no counterpart in a direct, older connection.
function stripEnvelope(key, value) {
  if (key === "_meta") {
    const { "io.modelcontextprotocol/serverInfo": _, ...rest } = value;
    return Object.keys(rest).length ? rest : undefined;
  }
  return ["resultType", "ttlMs", "cacheScope", "execution"].includes(key) ? undefined : value;
}

(async () => {
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  await tours[server]();
  seen.tools = stripPrefix((await client.listTools(undefined, { cacheMode: "bypass" })).tools);
  console.log(JSON.stringify({ stateless: isStateless(), seen }, stripEnvelope));
  await client.close();
})();
