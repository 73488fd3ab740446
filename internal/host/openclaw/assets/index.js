export default {
  id: "skillroute",
  register(api) {
    // By session. Only the prompt's event names the workspace, and a retried turn builds its prompt again.
    const lastTurn = new Map();
    const about = (ctx) => ({ session_id: ctx.sessionKey, cwd: lastTurn.get(ctx.sessionKey)?.cwd });

    api.on("before_prompt_build", async (event, ctx) => {
      const id = event.currentUserMessageId ?? ctx.runId;
      let turn = lastTurn.get(ctx.sessionKey);
      if (!id || turn?.id !== id) {
        lastTurn.set(ctx.sessionKey, (turn = { id, cwd: ctx.workspaceDir }));
        // /new keeps the session's key and empties its history.
        if (event.messages?.length === 0) await call({ ...about(ctx), hook_event_name: "SessionStart", source: "clear" });
        const typed = (ctx.trigger ?? "user") === "user" && (ctx.inputProvenance?.kind ?? "external_user") === "external_user";
        if (!typed) return;
        turn.reply = await call({ ...about(ctx), hook_event_name: "UserPromptSubmit", prompt: event.currentUserMessage ?? event.prompt });
        if (turn.reply.warning) api.logger.warn(turn.reply.warning);
      }
      if (turn.reply?.hint) return { prependContext: turn.reply.hint };
    });

    api.on("after_compaction", async (event, ctx) => {
      if (event.compactedCount !== 0) await call({ ...about(ctx), hook_event_name: "SessionStart", source: "compact" });
    });

    api.on("after_tool_call", async (event, ctx) => {
      if (event.error || !JSON.stringify(event.params ?? {}).includes("SKILL.md")) return;
      await call({ ...about(ctx), hook_event_name: "PostToolUse", tool_name: event.toolName, tool_input: event.params });
    });

    api.on("session_end", (_event, ctx) => {
      lastTurn.delete(ctx.sessionKey);
    });
  },
};
