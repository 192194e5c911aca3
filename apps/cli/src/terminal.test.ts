import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { escapeControls, formatTable, printOutput, shellQuote } from "./terminal.ts";

const HOSTILE = "a\u001B[2J\u009B1m\rb\u202E\u0007";

test("controls are escaped, and ordinary text is left alone", () => {
  expect(escapeControls(HOSTILE)).toBe(String.raw`a\u001b[2J\u009b1m\u000db\u202e\u0007`);
  expect(escapeControls("é\t👩‍👩‍👧\r\nשלום\n")).toBe("é\t👩‍👩‍👧\r\nשלום\n");
});

test("escaped JSON is the same value", () => {
  expect(JSON.parse(escapeControls(JSON.stringify(HOSTILE)))).toBe(HOSTILE);
});

test.each([
  [true, escapeControls(HOSTILE)],
  [false, HOSTILE],
])("a run's output is escaped only for a terminal (terminal: %s)", (isTTY, expected) => {
  const write = vi.fn();
  const stdout = vi.spyOn(process, "stdout", "get").mockReturnValue({ isTTY, write } as any);
  onTestFinished(() => stdout.mockRestore());

  printOutput(HOSTILE);

  expect(write).toHaveBeenCalledWith(`${expected}\n`);
});

test("a cell cannot start a row of its own", () => {
  expect(
    formatTable([
      ["a\nb", "c"],
      ["d", "e"],
    ]),
  ).toBe("a b  c\nd    e");
});

test("a quoted word reaches the program as it was", () => {
  const word = 'it\'s $HOME; `id` "x"';

  expect(execFileSync("sh", ["-c", `printf %s ${shellQuote(word)}`], { encoding: "utf8" })).toBe(word);
});
