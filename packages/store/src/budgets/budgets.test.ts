import * as fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createDatabase } from "../../../../test/support/servers.ts";
import { connectPostgres } from "../connect.ts";
import { announceWorker } from "../lanes/workers.ts";
import { migrateUp } from "../migrate.ts";
import type { Db } from "../tables.ts";
import { readBudget, setBudget } from "./budgets.ts";
import { reserve, type Reservation } from "./reserve.ts";
import { presumeLostCallsSpent, settle } from "./settle.ts";

let db: Db;
let drop: () => Promise<void>;

beforeAll(async () => {
  const database = await createDatabase();
  await migrateUp(database.url);
  [db, drop] = [connectPostgres(database.url, { poolSize: 8 }), database.drop];
  await announceWorker(db, "alive", 1, 3_600_000);
});
afterAll(() => db.destroy().then(drop));

/** A token costs a cent here, so both caps can be checked by one sum. */
const chargeOf = (cents: number) => ({ costUsd: cents / 100, tokens: cents });

function call(budgetId: string, cents: number, workerId = "alive"): Reservation {
  return { id: crypto.randomUUID(), budgetId, workerId, ...chargeOf(cents), expiresAt: Date.now() + 3_600_000 };
}

async function budgetOf(cents: number, unit: "dollars" | "tokens" = "dollars"): Promise<string> {
  const id = crypto.randomUUID();
  await setBudget(db, id, unit === "dollars" ? { max_cost_usd: cents / 100 } : { max_tokens: cents });
  return id;
}

async function books(id: string) {
  const { rows } = await sql<{ spent: number; reserved: number; open: number; agree: boolean }>`
    select
      spent_tokens::integer as spent, reserved_tokens::integer as reserved,
      (select coalesce(sum(tokens), 0)::integer from reservations where budget_id = ${id} and not presumed_spent) as open,
      (spent_cost_usd * 100, reserved_cost_usd * 100) = (spent_tokens, reserved_tokens) as agree
    from budgets where id = ${id}
  `.execute(db);
  return rows[0];
}

test("a call that can never fit is told so, and does not crowd out those behind it", async () => {
  const id = await budgetOf(30);
  const wanted = [call(id, 31), call(id, 10), call(id, 20), call(id, 1), { ...call(id, 1), costUsd: null }];

  expect(await reserve(db, wanted)).toEqual(["exhausted", "reserved", "reserved", "crowded", "unpriced"]);
});

test("a call that was presumed spent is corrected when its worker turns up", async () => {
  const id = await budgetOf(100);
  const [lost, overdue] = [call(id, 40, "gone"), { ...call(id, 20), expiresAt: 0 }];
  await reserve(db, [lost, overdue, call(id, 5)]);

  await presumeLostCallsSpent(db);
  expect(await books(id)).toMatchObject({ spent: 60, reserved: 5 });
  await settle(db, [{ id: lost.id, charge: chargeOf(3) }]);

  expect(await books(id)).toMatchObject({ spent: 23, reserved: 5 });
});

test.for(["dollars", "tokens"] as const)("an overrun is added to later reservations of %s", async (unit) => {
  const id = await budgetOf(100, unit);
  const first = call(id, 1);
  await reserve(db, [first]);
  await settle(db, [{ id: first.id, charge: chargeOf(30) }]);

  expect(await reserve(db, [call(id, 1), call(id, 1), call(id, 1)])).toEqual(["reserved", "reserved", "crowded"]);
});

test("setting one cap keeps the other, and what is spent", async () => {
  const id = crypto.randomUUID();
  await setBudget(db, id, { max_tokens: 50 }, chargeOf(7));
  await setBudget(db, id, { max_cost_usd: 2 }, chargeOf(99));

  expect(await readBudget(db, id)).toEqual({ max_cost_usd: 2, max_tokens: 50, spent_cost_usd: 0.07, spent_tokens: 7 });
});

test("groups that reserve, settle, repeat themselves and get lost at one time never pass a cap, and add up", async () => {
  const anyCall = fc.record({
    budget: fc.nat(1),
    cents: fc.integer({ min: 1, max: 40 }),
    usedPercent: fc.nat(100),
    worker: fc.constantFrom("alive", "gone"),
    end: fc.constantFrom("reported", "unknown", "never"),
  });
  const groups = fc.array(fc.array(anyCall, { minLength: 1, maxLength: 6 }), { minLength: 2, maxLength: 8 });

  const property = fc.asyncProperty(fc.integer({ min: 1, max: 300 }), groups, async (cap, given) => {
    const ids = [await budgetOf(cap, "dollars"), await budgetOf(cap, "tokens")];
    const owed = [0, 0];
    async function checkBooks() {
      for (const { spent, reserved, open, agree } of await Promise.all(ids.map(books))) {
        expect(spent + reserved).toBeLessThanOrEqual(cap);
        expect({ reserved, agree }).toEqual({ reserved: open, agree: true });
      }
    }

    const lives = given.map(async (group) => {
      const calls = group.map((each) => ({ ...each, ...call(ids[each.budget], each.cents, each.worker) }));
      const [first, again] = [await reserve(db, calls), await reserve(db, calls)];
      expect(again.filter((_, place) => first[place] === "reserved")).not.toContain("crowded");
      await checkBooks();

      const settlements = calls.flatMap(({ id, budget, cents, usedPercent, end }, place) => {
        if (again[place] !== "reserved") return [];
        const used = end === "reported" ? Math.floor((cents * usedPercent) / 100) : cents;
        owed[budget] += used;
        return end === "never" ? [] : [{ id, charge: end === "reported" ? chargeOf(used) : undefined }];
      });
      await Promise.all([presumeLostCallsSpent(db), settle(db, settlements).then(() => settle(db, settlements))]);
      await checkBooks();
    });
    await Promise.all(lives);

    expect((await Promise.all(ids.map(books))).map(({ spent, reserved }) => spent + reserved)).toEqual(owed);
  });
  await fc.assert(property, { seed: 1, numRuns: 20, endOnFailure: true });
});
