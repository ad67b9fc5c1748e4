"""A small app on each Python package. Each keeps its history and runs its tools as that package's users do."""

import json

import agents
import openai
import pydantic_ai
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic_ai.messages import PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

MODEL, INSTRUCTIONS, STOCK = "scripted", "Be brief.", "There are 14 Brisa kettles in stock."


class App:
    """`say` gives the last reply as the package assembles it. `deltas` is the text that a stream showed on the way."""

    def __init__(self, url, user, api, stream):
        self.options = {"base_url": url, "api_key": "caller-key", "default_headers": {"X-Factkeep-User": user}}
        self.client = openai.AsyncOpenAI(**self.options, max_retries=0)
        self.api, self.stream = api, stream
        self.history, self.ran, self.deltas = [], [], ""

        def get_stock(product: str) -> str:
            """Look up how many of a product are in stock."""
            self.ran.append(["get_stock", product])
            return STOCK

        def send_payment(account: str) -> str:
            """Pay the open invoice."""
            self.ran.append(["send_payment", account])
            return "The payment was sent."

        self.tools = {each.__name__: each for each in (get_stock, send_payment)}

    async def close(self):
        await self.client.close()


class OpenAI(App):
    previous = openai.omit

    async def say(self, text):
        step = self._chat if self.api == "chat" else self._respond
        news = [{"role": "user", "content": text}]
        while news:
            answer, news = await step(news)
        return answer

    async def _chat(self, news):
        self.history += news
        completions, tools = (
            self.client.chat.completions,
            [{"type": "function", "function": f} for f in self._schemas()],
        )
        asked = {"model": MODEL, "messages": [{"role": "system", "content": INSTRUCTIONS}, *self.history]}
        if self.stream:
            async with completions.stream(**asked, tools=tools) as events:
                self.deltas += "".join([event.delta async for event in events if event.type == "content.delta"])
                completion = await events.get_final_completion()
        else:
            completion = await completions.create(**asked, tools=tools)
        message = completion.choices[0].message
        self.history.append(message)
        calls = message.tool_calls or ()
        return message.content, [
            {"role": "tool", "tool_call_id": c.id, "content": self._run(c.function)} for c in calls
        ]

    async def _respond(self, news):
        tools = [{"type": "function", **schema} for schema in self._schemas()]
        asked = {"model": MODEL, "instructions": INSTRUCTIONS, "input": news, "previous_response_id": self.previous}
        if self.stream:
            async with self.client.responses.stream(**asked, tools=tools) as events:
                self.deltas += "".join([e.delta async for e in events if e.type == "response.output_text.delta"])
                response = await events.get_final_response()
        else:
            response = await self.client.responses.create(**asked, tools=tools)
        self.previous = response.id
        calls = [item for item in response.output if item.type == "function_call"]
        results = [{"type": "function_call_output", "call_id": c.call_id, "output": self._run(c)} for c in calls]
        return response.output_text, results

    def _schemas(self):
        for name, argument in (("get_stock", "product"), ("send_payment", "account")):
            fields = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
            yield {"name": name, "strict": True, "parameters": {**fields, "additionalProperties": False}}

    def _run(self, call):
        return self.tools[call.name](**json.loads(call.arguments))


class LangChain(App):
    async def say(self, text):
        tools = {name: tool(function) for name, function in self.tools.items()}
        chat = ChatOpenAI(model=MODEL, use_responses_api=self.api == "responses", max_retries=0, **self.options)
        model, news = chat.bind_tools(list(tools.values())), [HumanMessage(text)]
        while news:
            self.history += news
            messages = [SystemMessage(INSTRUCTIONS), *self.history]
            if self.stream:
                chunks = list(model.stream(messages))
                self.deltas += "".join(chunk.text for chunk in chunks)
                reply = sum(chunks[1:], chunks[0])
            else:
                reply = model.invoke(messages)
            self.history.append(reply)
            news = [tools[call["name"]].invoke(call) for call in reply.tool_calls]
        return reply.text


class PydanticAI(App):
    async def say(self, text):
        kind = OpenAIChatModel if self.api == "chat" else OpenAIResponsesModel
        model = kind(MODEL, provider=OpenAIProvider(openai_client=self.client))
        agent = pydantic_ai.Agent(model, instructions=INSTRUCTIONS, tools=list(self.tools.values()))
        watch = self._watch if self.stream else None
        result = await agent.run(text, message_history=self.history, event_stream_handler=watch)
        self.history = result.all_messages()
        return result.output

    async def _watch(self, context, events):
        async for event in events:
            if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                self.deltas += event.part.content
            elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
                self.deltas += event.delta.content_delta


class Agents(App):
    async def say(self, text):
        kind = agents.OpenAIChatCompletionsModel if self.api == "chat" else agents.OpenAIResponsesModel
        tools = [agents.function_tool(function) for function in self.tools.values()]
        agent = agents.Agent(name="Shop", instructions=INSTRUCTIONS, model=kind(MODEL, self.client), tools=tools)
        given = [*self.history, {"role": "user", "content": text}]
        if self.stream:
            result = agents.Runner.run_streamed(agent, given)
            async for event in result.stream_events():
                if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                    self.deltas += event.data.delta
        else:
            result = await agents.Runner.run(agent, given)
        self.history = result.to_input_list()
        return result.final_output


class InNode:
    """The same face for an app of node/apps.js."""

    def __init__(self, process, package, **setup):
        self._process = process
        self._send({"package": package, "model": MODEL, "instructions": INSTRUCTIONS, "stock": STOCK, **setup})

    async def say(self, text):
        return self._send({"say": text})

    async def close(self):
        pass

    def _send(self, command):
        print(json.dumps(command), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert "error" not in answer, answer["error"]
        self.ran, self.deltas = answer["ran"], answer["deltas"]
        return answer.get("text")
