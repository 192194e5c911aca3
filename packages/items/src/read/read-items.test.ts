import { DEFAULT_LIMITS } from "@drover/spec";
import { stringify } from "csv-stringify/sync";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readItems } from "./read-items.ts";

async function* inChunks(content, size) {
  const bytes = Buffer.from(content);
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

async function read(content, given: any = {}) {
  const { format = "csv", keys = [], readsInput = false, limits, sharedState, chunkBytes = 65_536, ...options } = given;
  const items: any[] = [];
  await readItems(
    { format, bytes: content[Symbol.asyncIterator] ? content : inChunks(content, chunkBytes), options },
    { needs: { stateKeys: new Set(keys), readsInput }, limits: { ...DEFAULT_LIMITS, ...limits }, sharedState },
    async (page) => void items.push(...page.map(({ id, input, state }) => ({ id, input, state: JSON.parse(state) }))),
  );
  return items;
}

const statesOf = async (content, given?) => (await read(content, given)).map(({ state }) => state);

describe("a CSV file as people save it", () => {
  const rows = (d) => `007${d}"Café, au lait"${d}Zürich\n008${d}"two\nlines"${d}Oslo\n`;
  const clean = `id,input,city\n${rows(",")}`;

  test.each([
    ["clean", clean],
    ["with a byte order mark", `\uFEFF${clean}`],
    ["with CRLF", clean.replaceAll("\n", "\r\n")],
    ["with CR", clean.replaceAll("\n", "\r")],
    ["with no last line end", clean.trimEnd()],
    ["with semicolons", `id;input;city\n${rows(";")}`],
    ["with tabs", `id\tinput\tcity\n${rows("\t")}`],
    ["with a sep line", `sep=;\nid;input;city\n${rows(";")}`],
    ["with spaces after the commas", `id, input, city\n${rows(", ")}`],
    ["in other letter case", `ID,Input," CITY "\n${rows(",")}`],
    ["with empty rows", `\n,,\nid,input,city\n\n${rows(",")},,\n  \n`],
    ["with empty columns at the end", clean.replace(/(city|Zürich|Oslo)\n/g, "$1,,\n")],
    ["with an empty column at the start", clean.replace(/^(id|00)/gm, ",$1")],
    ["with a title", `Tickets\n${clean}`],
    ["with a title as wide as the header", `Tickets, March, all\nExported,2027-03-01,\n${clean}`],
  ])("%s gives the same items", async (_, content) => {
    for (const chunkBytes of [1, 65_536]) {
      expect(await read(content, { keys: ["city"], chunkBytes })).toEqual([
        { id: "007", input: "Café, au lait", state: { city: "Zürich" } },
        { id: "008", input: "two\nlines", state: { city: "Oslo" } },
      ]);
    }
  });

  test.each([
    ["a padded title", "People,\nname,town\nAnn,Oslo\n", { name: "Ann", town: "Oslo" }],
    ["a title and a gap", "People\n\nname,town\nAnn,Oslo\n", { name: "Ann", town: "Oslo" }],
    ["decimal commas", "name;price\nAnn;2,5\nBo;3,5\n", { name: "Ann", price: "2,5" }],
    ["a comma in one cell of one column", "note\nHi, all\nBye\nAgain\n", { note: "Hi, all" }],
    ["a quote inside a cell", 'part,note\n5" disk,ok\n', { part: '5" disk', note: "ok" }],
    ["a column named __proto__", "__proto__,a\nx,y\n", JSON.parse('{"__proto__": "x", "a": "y"}')],
  ])("with no name to go by, %s is read", async (_, content, first) => {
    expect((await statesOf(content))[0]).toEqual(first);
  });

  test("one named column keeps its commas", async () => {
    expect(await statesOf("Text\nHello, world\nYes, no\n", { keys: ["text"] })).toEqual([
      { text: "Hello, world" },
      { text: "Yes, no" },
    ]);
  });

  test.each([
    ["a title or one column", "name\nSmith,Jo\nDoe,Al\n", /Line 2: Either this is the header.*header_line/],
    ["a title as wide as the header", "People, all\n\nname,town\nAnn,Oslo\n", /Line 1: .* header or a title/],
    ["a cell that looks like a name", "word\ncat\nid\ndog\n", /Line 3: Either this is the header/],
    ["no header", "1,hello\n2,world\n", /Line 1: .*"1" looks like data/],
    ["two delimiters", "a,b;c\nd,e;f\n", /Line 1: .*"," or by ";"/],
    ["an unquoted comma", "id,input\n1,Hello, world\n", /Line 2: This row has 3 cells, and the header on line 1 has 2/],
    ["a short row", 'id,input\n1,"a\nb"\n\n2\n', /Line 5: This row has 1 cell/],
    ["an unclosed quote", 'id,input\n1,a\n2,"b\n3,c\n', /Line 3: A quote is opened/],
    ["a quote that swallows rows", 'id,input\n1,"a\n2,b\n3,"c"\n', /Line 2: .*after its closing quote, on line 4/],
    ["a repeated id", "id,input\n01,a\n1,b\n01,c\n", /Line 4: The id "01" is also on line 2/],
    ["a repeated header", "id,input\n1,a\nid,input\n", /Line 3: This row repeats the header/],
    ["a column twice", "ID,Id,input\n1,2,a\n", /Line 1: Two columns are called "id"/],
    ["an empty id", "id,input\n,a\n", /Line 2: The id is empty/],
    ["an empty input", "id,input\n1,\n", /Line 2: The input is empty/],
    ["Latin-1", Buffer.from("id,input\r\n1,a\r\n2,café\r\n", "latin1"), /Line 3: This is not UTF-8.*CSV UTF-8/],
    ["UTF-16", Buffer.from("\uFEFFid,input\n1,a\n", "utf16le"), /Line 1: This is not UTF-8/],
    ["UTF-16 with no mark", Buffer.from("id,input\n1,a\n", "utf16le"), /Line 1: This is not UTF-8/],
    ["JSON", '{"input":"a"}\n{"input":"b"}\n', /Line 1: This is JSON/],
    ["only a header", "id,input\n", /no items/],
  ])("%s is refused", async (_, content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  test("options settle what the file leaves in doubt", async () => {
    expect(await statesOf("name\nSmith,Jo\n", { headerLine: 1 })).toEqual([{ name: "Smith,Jo" }]);
    expect(await statesOf('"A" title\nname,town\nAnn,Oslo\n', { headerLine: 2 })).toEqual([
      { name: "Ann", town: "Oslo" },
    ]);
    expect(await statesOf("a,b;c\nd,e;f\n", { delimiter: ";" })).toEqual([{ "a,b": "d,e", c: "f" }]);
  });

  test("any cells come back as they were written, however the bytes are cut", async () => {
    const cell = fc.string({ unit: fc.constantFrom(...Array.from('ab,;\t|" \né😀\u2028')), maxLength: 8 });
    const file = fc.record({
      cells: fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 8 }),
      delimiter: fc.constantFrom(",", ";", "\t", "|"),
      lineEnd: fc.constantFrom("\n", "\r\n"),
      chunkBytes: fc.integer({ min: 1, max: 40 }),
    });
    const property = fc.asyncProperty(file, async ({ cells, delimiter, lineEnd, chunkBytes }) => {
      const table = [["id", "a", "b"], ...cells.map((pair, place) => [`0${place}`, ...pair])];
      const text = stringify(table, { delimiter, quoted_match: /^\s|\s$/ }).replaceAll("\n", lineEnd);
      expect(await statesOf(text, { chunkBytes })).toEqual(cells.map(([a, b]) => ({ a, b })));
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("columns", () => {
  const content = "Ref,Subject,Body\n01,Hi,There\n";

  test("the id and the input are in the state only if the workflow reads them there", async () => {
    const options = { idColumn: "ref", inputColumn: "body" };

    expect(await read(content, options)).toEqual([{ id: "01", input: "There", state: { Subject: "Hi" } }]);
    expect(await statesOf(content, { ...options, keys: ["body", "REF"], sharedState: { Subject: "", n: 1 } })).toEqual([
      { REF: "01", Subject: "Hi", body: "There", n: 1 },
    ]);
  });

  test("a template makes the input, and never expands what a cell says", async () => {
    const [item] = await read("Subject,Body\nHi,{{ subject }}\n", { inputTemplate: "{{ subject }}: {{ state.body }}" });

    expect(item.input).toBe("Hi: {{ subject }}");
  });

  test.each([
    [{ readsInput: true }, /reads "input".*input_column.*"Ref", "Subject", "Body"/],
    [{ idColumn: "key", headerLine: 1 }, /no column "key"/],
    [{ inputTemplate: "{{ body }} {{ title }}" }, /Line 2: .*\{\{ title \}\} has no value/],
    [{ inputTemplate: "{body}" }, /double braces/],
  ])("%j is refused", async (options, message) => {
    await expect(read(content, options)).rejects.toThrow(message);
  });
});

describe("JSON Lines", () => {
  const format = "jsonl";

  test("a line is an item or a flat row", async () => {
    const content =
      '\uFEFF{"id":1,"input":"a\u2028b","state":{"id":[1]}}\r\n\n{"ID":"02","Input":"c","state":"CA","N":2}';

    expect(await read(content, { format, keys: ["n"] })).toEqual([
      { id: "1", input: "a\u2028b", state: { id: [1] } },
      { id: "02", input: "c", state: { state: "CA", n: 2 } },
    ]);
  });

  test.each([
    ['{"input":"a"}\n{"input":\n', /Line 2: This is not JSON/],
    ['[{"input":"a"}]', /Line 1: This is not an object/],
    ['{"input":"a"}\n{"inptu":"b"}', /Line 2: .*only one has an "input"/],
    ['{"input":"12345678901234567890","n":12345678901234567891}', /"12345678901234567891" would lose digits/],
    ['{"input":{"a":1}}', /must be a string/],
    ['{"id":"a\\u0000","input":"a"}', /U\+0000/],
    [`{"input":"a","n":${"[".repeat(100)}${"]".repeat(100)}}`, /DROVER_MAX_JSON_DEPTH/],
  ])("%s is refused", async (content, message) => {
    await expect(read(content, { format })).rejects.toThrow(message);
  });
});

describe("limits", () => {
  async function* endless(start, filler) {
    yield Buffer.from(start);
    for (;;) yield Buffer.from(filler.repeat(1000));
  }

  test.each([
    ["a line", "id,input\n1,a\n2,", "x", /Line 3: This row is larger than twice DROVER_MAX_VALUE_BYTES=50000/],
    ["a quote", 'id,input\n1,a\n2,"', "x\n", /Line 3: This row is larger .* never closed/],
    ["a file", "input\n", "x\n", /Line 5002: .*DROVER_MAX_BATCH_ITEMS=5000/],
  ])("%s that never ends is given up", async (_, start, filler, message) => {
    const reading = read(endless(start, filler), { limits: { maxValueBytes: 50_000, maxBatchItems: 5000 } });

    await expect(reading).rejects.toMatchObject({ code: "LimitExceeded", message: expect.stringMatching(message) });
  });

  test("a few bad rows are reported together", async () => {
    const error: any = await read(`id,input\n${"1,a\n".repeat(50)}`).catch((thrown: unknown) => thrown);

    expect(error.details.map(({ message }) => message.slice(0, 6))).toEqual([3, 4, 5, 6, 7].map((n) => `Line ${n}`));
  });
});
