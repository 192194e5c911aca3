import { text } from "node:stream/consumers";
import { DEFAULT_LIMITS } from "@drover/spec";
import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readCorrections } from "../read/read-corrections.ts";
import { resultsAsCsv } from "./results-csv.ts";

const ID = { header: "ID", in: "id" };
const inState = (header) => ({ header, in: "state", key: header });

async function* streamOf(value) {
  yield value;
}

function write(columns, rows) {
  const whole = rows.map((row, place) => {
    return { id: `0${place}`, input: "", state: {}, status: "Completed", output: null, error: null, ...row };
  });
  return text(resultsAsCsv(streamOf(whole), columns, ","));
}

const tableOf = async (columns, rows) => parse(await write(columns, rows), { bom: true });

test("text outputs take one column, and the file says that it is UTF-8", async () => {
  const failed = { status: "Failed", error: { code: "Timeout", message: "Too slow" } };

  expect(await write([ID], [{ output: "é, è" }, failed])).toBe(
    '\uFEFFID,output,status,error\r\n00,"é, è",Completed,\r\n01,,Failed,Timeout: Too slow\r\n',
  );
});

test("fields become columns, and give way to the original ones", async () => {
  const outputs = ['{"tag": "a", "Status": 1, "error": null}', '```json\n{"list": [1], "input": true}\n```'];
  const rows = outputs.map((output) => ({ output, state: { status: "open" } }));

  expect(await tableOf([inState("status")], rows)).toEqual([
    ["status", "tag", "output.Status", "output.error", "list", "output.input", "run_status", "error"],
    ["open", "a", "1", "", "", "", "Completed", ""],
    ["open", "", "", "", "[1]", "true", "Completed", ""],
  ]);
});

test("what fits no column is kept in `output`", async () => {
  const wide = Object.fromEntries(Array.from({ length: 102 }, (_, place) => [`f${place}`, place]));
  const outputs = [JSON.stringify(wide), "Sorry", '{"f0": 12345678901234567891}'];

  const table = await tableOf(
    [],
    outputs.map((output) => ({ output })),
  );

  expect(table.map((row) => row.slice(99, 101))).toEqual([
    ["f99", "output"],
    ["99", '{"f100":100,"f101":101}'],
    ["", "Sorry"],
    ["", outputs[2]],
  ]);
});

test("formulas stay text, in headers too, and negative numbers stay numbers", async () => {
  const formulas = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1", "＝1"];
  const numbers = ["-1", "-2.5", "-2,5", "-1e-7"];
  const rows = [...formulas, ...numbers].map((cell) => ({ state: { "=A1": cell } }));

  const table = await tableOf([inState("=A1")], rows);

  expect(table.map(([cell]) => cell)).toEqual([...["=A1", ...formulas].map((cell) => `'${cell}`), ...numbers]);
  expect(await write([], [{ output: "a;=1" }])).toContain('"a;=1"');
});

test("read back as corrections, the results give the items and nothing else", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...Array.from("a1=+-@', ;\"\né")), maxLength: 6 });
  const property = fc.asyncProperty(fc.array(cell, { minLength: 1, maxLength: 5 }), async (cells) => {
    const columns: any = [ID, inState("=note")];
    const items = cells.map((note, place) => ({ id: `+${place}`, input: "", state: { "=note": note } }));
    const file = await write(
      columns,
      items.map((item) => ({ ...item, output: '{"tag": "x"}' })),
    );

    const corrections: unknown[] = [];
    await readCorrections(
      { format: "csv", bytes: streamOf(Buffer.from(file)), options: {} },
      { sheet: { columns }, needs: { stateKeys: new Set(), readsInput: false }, limits: DEFAULT_LIMITS },
      async (page) => void corrections.push(...page),
    );

    expect(corrections).toEqual(items);
  });
  await fc.assert(property, { seed: 1 });
});
