// Wakeline's guard. `wakeline guard install` wrote this file, and `wakeline guard uninstall` removes it.
import { spawnSync } from "node:child_process";

const COMMAND = null;
const TIMEOUT_MS = 15000;

// It waits in step, so that OpenCode cannot end its turn meanwhile. Any failure lets the agent go on.
function ask(event) {
  try {
    const options = { input: JSON.stringify(event), encoding: "utf8", timeout: TIMEOUT_MS };
    return JSON.parse(spawnSync(COMMAND[0], COMMAND.slice(1), options).stdout || "{}");
  } catch {
    return {};
  }
}

export const WakelineGuard = async ({ client, directory }) => {
  const sessions = new Map();
  const state = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  const top = (id) => (state(id).parent ? top(state(id).parent) : id);
  const tell = (id, hook_event_name, fields) =>
    ask({ hook_event_name, session_id: top(id), agent_id: state(id).parent && id, cwd: directory, ...fields });
  const call = (id, tool_name, tool_use_id, tool_input) => ({
    tool_name,
    tool_use_id,
    tool_input,
    reply_id: state(id).reply,
  });
  const send = (id, text, noReply) => {
    const body = { ...state(id).sender, noReply, parts: [{ type: "text", text, synthetic: true }] };
    return client.session.prompt({ path: { id }, body }).catch(() => {});
  };

  function onPart(part) {
    const id = part.sessionID;
    const own = state(id);
    if (part.type === "step-start") {
      Object.assign(own, { reply: part.id, closing: "", unanswered: null });
    } else if (part.type === "tool" && part.state.status === "error" && own.failed !== part.id) {
      // A tool that throws fires no hook, and its result cannot be added to.
      own.failed = part.id;
      const failure = { ...call(id, part.tool, part.callID, part.state.input), error: part.state.error };
      const nudge = tell(id, "PostToolUseFailure", failure).hookSpecificOutput?.additionalContext;
      if (nudge) return send(id, nudge, true);
    } else if (part.type === "step-finish" && part.reason === "stop" && !own.parent && !own.compacting) {
      const answer = tell(id, "Stop", { last_assistant_message: own.closing, stop_hook_active: own.blocked });
      if (answer.systemMessage) {
        return client.tui.showToast({ body: { message: answer.systemMessage, variant: "warning" } });
      }
      if (answer.decision === "block") {
        Object.assign(own, { blocked: true, unanswered: answer.reason });
        return send(id, answer.reason, true);
      }
    }
  }

  async function onEvent({ type, properties }) {
    if (type === "session.created" || type === "session.updated") {
      state(properties.info.id).parent = properties.info.parentID;
    } else if (type === "message.part.updated") {
      await onPart(properties.part);
    } else if (type === "session.compacted") {
      state(properties.sessionID).compacting = false;
    } else if (type === "session.idle" && state(properties.sessionID).unanswered) {
      // The turn ended before the message had arrived, so another must be started.
      const own = state(properties.sessionID);
      const reason = own.unanswered;
      own.unanswered = null;
      await send(properties.sessionID, reason, false);
    }
  }

  return {
    event: ({ event }) => onEvent(event).catch(() => {}),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const sender = { agent: message.agent, model: message.model };
      Object.assign(state(sessionID), { sender, blocked: false, compacting: false });
      tell(sessionID, "UserPromptSubmit", { prompt: typed.map((part) => part.text).join("\n") });
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      state(sessionID).compacting = true;
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      state(sessionID).closing = text;
    },
    "tool.execute.before": async ({ sessionID, tool, callID }, { args }) => {
      const answer = tell(sessionID, "PreToolUse", call(sessionID, tool, callID, args)).hookSpecificOutput;
      if (answer?.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },
    "tool.execute.after": async ({ sessionID, tool, callID, args }, result) => {
      const tool_response = { output: result?.output ?? result?.content, exit: result?.metadata?.exit };
      const answer = tell(sessionID, "PostToolUse", { ...call(sessionID, tool, callID, args), tool_response });
      const nudge = answer.hookSpecificOutput?.additionalContext;
      if (nudge && typeof result?.output === "string") result.output += `\n\n${nudge}`;
      else if (nudge) await send(sessionID, nudge, true);
    },
  };
};
