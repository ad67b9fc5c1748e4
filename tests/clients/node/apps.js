// A small app on each Node package. Each line of input starts an app or speaks to it, and gets one line back.
import { createInterface } from "node:readline";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { z } from "zod";

const ARGUMENTS = { get_stock: "product", send_payment: "account" };
const schemaOf = (name) => z.object({ [ARGUMENTS[name]]: z.string() });
const functions = Object.keys(ARGUMENTS).map((name) => ({ name, parameters: z.toJSONSchema(schemaOf(name)) }));

class App {
  history = [];
  ran = [];
  deltas = "";

  constructor(setup) {
    Object.assign(this, setup);
    this.options = { baseURL: setup.url, apiKey: "caller-key" };
    this.headers = { "X-Factkeep-User": setup.user };
  }

  run(name, input) {
    this.ran.push([name, input[ARGUMENTS[name]]]);
    return name === "get_stock" ? this.stock : "The payment was sent.";
  }
}

class OpenAIApp extends App {
  client = new OpenAI({ ...this.options, defaultHeaders: this.headers, maxRetries: 0 });

  async say(text) {
    let answer;
    let news = [{ role: "user", content: text }];
    while (news.length) [answer, news] = await this[this.api](news);
    return answer;
  }

  async chat(news) {
    this.history.push(...news);
    const { completions } = this.client.chat;
    const asked = {
      model: this.model,
      messages: [{ role: "system", content: this.instructions }, ...this.history],
      tools: functions.map((each) => ({ type: "function", function: each })),
    };
    const completion = await (this.stream
      ? completions.stream(asked).on("content", (delta) => (this.deltas += delta)).finalChatCompletion()
      : completions.create(asked));
    const { message } = completion.choices[0];
    this.history.push(message);
    const results = (message.tool_calls ?? []).map(({ id, function: call }) => ({
      role: "tool",
      tool_call_id: id,
      content: this.run(call.name, JSON.parse(call.arguments)),
    }));
    return [message.content, results];
  }

  async responses(input) {
    const { responses } = this.client;
    const asked = {
      model: this.model,
      instructions: this.instructions,
      input,
      previous_response_id: this.previous,
      tools: functions.map((each) => ({ type: "function", ...each })),
    };
    const response = await (this.stream
      ? responses.stream(asked).on("response.output_text.delta", ({ delta }) => (this.deltas += delta)).finalResponse()
      : responses.create(asked));
    this.previous = response.id;
    const results = response.output
      .filter((item) => item.type === "function_call")
      .map((call) => ({
        type: "function_call_output",
        call_id: call.call_id,
        output: this.run(call.name, JSON.parse(call.arguments)),
      }));
    return [response.output_text, results];
  }
}

class VercelApp extends App {
  provider = createOpenAI({ ...this.options, headers: this.headers });

  async say(text) {
    this.history.push({ role: "user", content: text });
    const toolFor = (name) => tool({ inputSchema: schemaOf(name), execute: (input) => this.run(name, input) });
    const asked = {
      model: this.api === "chat" ? this.provider.chat(this.model) : this.provider(this.model),
      system: this.instructions,
      messages: this.history,
      tools: Object.fromEntries(functions.map(({ name }) => [name, toolFor(name)])),
      stopWhen: stepCountIs(5),
      maxRetries: 0,
    };
    const result = this.stream ? streamText(asked) : await generateText(asked);
    for await (const part of this.stream ? result.fullStream : []) {
      // A chunk that fails the SDK's schema is reported here, and not thrown.
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") this.deltas += part.text;
    }
    this.history.push(...(await result.response).messages);
    return result.text;
  }
}

const APPS = { "openai-node": OpenAIApp, vercel: VercelApp };
let app;
for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line);
  let answer;
  try {
    if (command.package) app = new APPS[command.package](command);
    const text = command.say && (await app.say(command.say));
    answer = { text, ran: app.ran, deltas: app.deltas };
  } catch (error) {
    answer = { error: error?.stack ?? JSON.stringify(error) };
  }
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
