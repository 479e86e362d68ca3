// node round_trip.js CLIENT: makes a streamed and an unstreamed tool call through that official client,
// against $URL. Prints the commands that it was asked to run, and the model's last words.
const assert = require('node:assert');
const { OpenAI } = require('openai');
const { Anthropic } = require('@anthropic-ai/sdk');
const { GoogleGenAI } = require('@google/genai');

const url = process.env.URL;
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'dummy' });
const schema = { type: 'object', properties: { command: { type: 'string' } } };
const opening = { role: 'user', content: 'tidy up' };

const clients = {
  async responses(streams, run) {
    const tools = [{ type: 'function', name: 'shell', parameters: schema }];
    const listen = async (input) => {
      const events = [];
      const stream = openai.responses.stream({ model: 'm', input, tools });
      stream.on('response.output_text.done', (event) => events.push(event.text));
      stream.on('response.function_call_arguments.done', (event) => events.push(event.arguments));
      const response = await stream.finalResponse();
      assert.deepEqual(events, response.output.map((item) => item.arguments ?? item.content[0].text));
      return response;
    };
    const ask = (input) => (streams ? listen(input) : openai.responses.create({ model: 'm', input, tools }));
    const { output } = await ask([opening]);
    const results = output.filter((item) => item.type === 'function_call')
      .map((call) => ({ type: 'function_call_output', call_id: call.call_id, output: run(JSON.parse(call.arguments)) }));
    return (await ask([opening, ...output, ...results])).output[0].content[0].text;
  },

  async chat(streams, run) {
    const tools = [{ type: 'function', function: { name: 'shell', parameters: schema } }];
    const ask = async (messages) => (await (streams
      ? openai.chat.completions.stream({ model: 'm', messages, tools }).finalChatCompletion()
      : openai.chat.completions.create({ model: 'm', messages, tools }))).choices[0].message;
    const reply = await ask([opening]);
    const results = reply.tool_calls
      .map((call) => ({ role: 'tool', tool_call_id: call.id, content: run(JSON.parse(call.function.arguments)) }));
    return (await ask([opening, reply, ...results])).content;
  },

  async messages(streams, run) {
    const client = new Anthropic({ baseURL: url, apiKey: 'dummy' });
    const common = { model: 'm', max_tokens: 100, tools: [{ name: 'shell', input_schema: schema }] };
    const ask = (messages) => (streams ? client.messages.stream({ ...common, messages }).finalMessage()
      : client.messages.create({ ...common, messages }));
    const { content } = await ask([opening]);
    const results = content.filter((block) => block.type === 'tool_use')
      .map((call) => ({ type: 'tool_result', tool_use_id: call.id, content: run(call.input) }));
    return (await ask([opening, { role: 'assistant', content }, { role: 'user', content: results }])).content[0].text;
  },

  async gemini(streams, run) {
    const client = new GoogleGenAI({ apiKey: 'dummy', vertexai: false, httpOptions: { baseUrl: url } });
    const chat = client.chats.create({ model: 'm', config: { tools: [{ functionDeclarations: [{ name: 'shell' }] }] } });
    const ask = async (message) => {
      const parts = [];
      for await (const chunk of streams ? await chat.sendMessageStream({ message }) : [await chat.sendMessage({ message })]) {
        parts.push(...chunk.candidates[0].content.parts);
      }
      return parts;
    };
    const results = (await ask(opening.content)).flatMap((part) => part.functionCall ?? [])
      .map(({ id, name, args }) => ({ functionResponse: { id, name, response: { output: run(args) } } }));
    return (await ask(results)).map((part) => part.text).join('');
  },
};

(async () => {
  for (const streams of [true, false]) {
    const commands = [];
    const words = await clients[process.argv[2]](streams, ({ command }) => `ran ${commands.push(command)}`);
    console.log(`${commands.join(', ')}: ${words}`);
  }
})();
