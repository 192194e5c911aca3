import { expect, test } from "vitest";
import { Progress } from "./progress.ts";
import { StatusLine } from "./status-line.ts";

const batchAt = (completed, more = {}): any => ({
  total: 10_000,
  counts: { completed, failed: 0, cancelled: 0 },
  usage: { prompt_tokens: 1200, completion_tokens: 34, cost_usd: completed / 1000 },
  ...more,
});

test("the rate and the time left come from the last minute", () => {
  const progress = new Progress();
  progress.describe(batchAt(0), 0);
  progress.describe(batchAt(3400), 10_000);

  expect(progress.describe(batchAt(4000), 70_000).text).toBe("40% 4,000/10,000, 10/s, $4.00, 10 min left");
});

test("a held batch promises no time, and says why", () => {
  const progress = new Progress();
  progress.describe(batchAt(0), 0);

  expect(progress.describe(batchAt(4, { hold_reason: "Down.", sample: 8 }), 1000)).toEqual({
    text: "50% 4/8 sampled, $0.004",
    share: 0.5,
    note: "Down.",
  });
});

function screenOf(isTTY) {
  const screen = { isTTY, columns: 21, written: [] as string[], nowMs: 0, write: (text) => screen.written.push(text) };
  const line = new StatusLine(screen, () => screen.nowMs);
  const showAt = (nowMs, text, more?) => {
    screen.nowMs = nowMs;
    line.show(text, more);
  };
  return { written: screen.written, line, showAt };
}

test("a terminal gets a bar, and every row of it is erased", () => {
  const { written, line, showAt } = screenOf(true);

  showAt(1000, "50% 5/10", { share: 0.5, note: "The model \u001B[2J is down." });
  line.clear();

  expect(written).toEqual(["█████░░░░░░ 50% 5/10\nThe model \\u001b[2J \nis down.\n", "\r\u001B[3A\u001B[J"]);
});

test("a log gets a plain line now and then, and news sooner", () => {
  const { written, showAt } = screenOf(false);

  for (let second = 1; second <= 25; second++) {
    showAt(second * 1000, `at ${second}`, { share: 0.5, note: second >= 13 ? "Down." : undefined });
  }

  expect(written).toEqual(["at 10\n", "at 13. Down.\n", "at 23. Down.\n"]);
});
