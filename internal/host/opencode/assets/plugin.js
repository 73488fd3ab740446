export const Skillroute = async ({ directory, client }) => ({
  "chat.message": async (input, output) => {
    const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic);
    if (typed.length === 0) return;
    const prompt = typed.map((part) => part.text).join("\n");
    const { hint, warning } = await call({ hook_event_name: "UserPromptSubmit", session_id: input.sessionID, cwd: directory, prompt });
    if (warning) client.tui.showToast({ body: { message: warning, variant: "warning" } }).catch(() => {});
    if (!hint) return;
    // Parts are ordered by ID. A synthetic one reaches the model and is not shown as the user's words.
    const { id, sessionID, messageID } = typed.at(-1);
    output.parts.push({ id: `${id}s`, sessionID, messageID, type: "text", text: hint, synthetic: true });
  },

  "tool.execute.after": async (input) => {
    if (input.tool !== "skill" && !JSON.stringify(input.args ?? {}).includes("SKILL.md")) return;
    await call({ hook_event_name: "PostToolUse", session_id: input.sessionID, cwd: directory, tool_name: input.tool, tool_input: input.args });
  },

  event: async ({ event }) => {
    if (event.type !== "session.compacted") return;
    await call({ hook_event_name: "SessionStart", source: "compact", session_id: event.properties.sessionID, cwd: directory });
  },
});
