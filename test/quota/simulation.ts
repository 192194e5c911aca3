// The real limiter on a real Valkey, between a simulated provider and a simulated fleet, in virtual time.
import { afterFailure, shareWindow, type PlannedStep } from "@drover/core";
import { currentLines, Limiter, lineAllowance, MAX_LINE_MS } from "@drover/queue";
import type { CallReport, CallRequest, Permit, Redis } from "@drover/queue";
import { readStatedLimits } from "../../packages/agents/src/stated-limits.ts";
import { createQuota, type QuotaRules } from "../support/quota.ts";
import { seededRandom, Timeline } from "./timeline.ts";

export interface Scenario {
  provider: QuotaRules;
  configured?: Pick<CallRequest, "rpm" | "tpm" | "concurrency">;
  /** On average. Each call takes from half to one and a half times this. */
  latencyMs?: number;
  /** What a call is estimated at, what it uses on average, and what the provider charges if not that. */
  tokens?: { estimated: number; used: number; isUneven?: boolean; charged?: number };
  /** Over the fleet. */
  slots?: number;
  /** Busy workers get round to a job, a request or a reply only this often. */
  lagMs?: number;
  seed?: number;
}

interface SimulatedLane {
  id: string;
  isBatch: boolean;
  pending: number;
  running: number;
  served: number;
}

interface Task {
  lane: SimulatedLane;
  request: CallRequest;
  usedTokens: number;
  throttles: number;
}

const WORKERS = 3;
const LEASE_MS = 15_000;
const EPOCH_MS = 1_800_000_000_000;

export function simulate(redis: Redis, scenario: Scenario) {
  const { configured, latencyMs = 300, slots = 192, lagMs = 1, seed = 1 } = scenario;
  const { estimated, used, isUneven, charged } = scenario.tokens ?? { estimated: 520, used: 100 };
  const model = crypto.randomUUID();
  const random = seededRandom(seed);
  const between = (least: number, most: number) => least + random() * (most - least);
  const time = new Timeline(EPOCH_MS + Math.floor(between(0, 60_000)));
  const limiter = new Limiter(redis);
  const rules = { ...scenario.provider };
  const quota = createQuota(rules);
  const lanes: SimulatedLane[] = [];
  const ready: Task[] = [];
  const seen = { asks: 0, inFlight: 0, mostInFlight: 0, busyMs: 0 };
  /** 429s that no limit explains: for the next few calls, and for a share of all. */
  const faults = { strays: 0, strayShare: 0 };
  let [busySlots, tasksMade, jobsDone] = [0, 0, 0];

  function onWorker(delayMs: number, action: () => unknown) {
    const offsetMs = (Math.floor(random() * WORKERS) * lagMs) / WORKERS;
    time.after(Math.ceil((time.now + delayMs - offsetMs) / lagMs) * lagMs + offsetMs - time.now, action);
  }

  function start(lane: SimulatedLane) {
    lane.pending--;
    lane.running++;
    // Prompts differ in a way that the estimate sees, and replies in a way that it does not.
    const [size, luck] = isUneven ? [0.2 - 0.8 * Math.log(random()), between(0.5, 1.5)] : [1, 1];
    const { id, isBatch } = lane;
    const request = { id: `${tasksMade++}`, model, lane: id, isBatch, leaseMs: LEASE_MS, ...configured };
    const usedTokens = Math.ceil(used * size * luck);
    enqueue({ lane, request: { ...request, tokens: Math.ceil(estimated * size) }, usedTokens, throttles: 0 }, 0);
  }

  function enqueue(task: Task, delayMs: number) {
    onWorker(delayMs + between(2, 30), () => {
      ready.push(task);
      fillSlots();
    });
  }

  function fillSlots() {
    for (; busySlots < slots && ready.length > 0; busySlots++) {
      const task = ready.shift()!;
      time.after(1, () => ask(task));
    }
  }

  function freeSlot() {
    busySlots--;
    fillSlots();
    if (++jobsDone >= slots / 2) {
      jobsDone = 0;
      time.after(1, admit);
    }
  }

  async function ask(task: Task) {
    seen.asks++;
    const answer = await limiter.acquire(task.request, time.now);
    if (!("at" in answer)) return send(task, answer);
    freeSlot();
    if (answer.reason === "outage") return enqueue(task, answer.at - time.now + between(100, 1500));
    if (!task.lane.isBatch || answer.at <= time.now + MAX_LINE_MS) return enqueue(task, answer.at - time.now);
    task.lane.running--;
    task.lane.pending++;
  }

  function send(task: Task, permit: Permit) {
    const sentAt = time.now;
    let hasEnded = false;
    const renew = () => {
      if (hasEnded) return undefined;
      time.after(LEASE_MS / 3, renew);
      return limiter.renew(task.request, time.now);
    };
    if (configured?.concurrency) time.after(LEASE_MS / 3, renew);
    const reply = (delayMs: number, report: Omit<CallReport, "sentAt">, then: () => void) =>
      onWorker(delayMs + between(2, 15), () => {
        hasEnded = true;
        then();
        freeSlot();
        return limiter.report(task.request, permit, { ...report, sentAt }, time.now);
      });

    onWorker(between(2, 15), () => {
      const isStray = random() < faults.strayShare || faults.strays-- > 0;
      const answer = isStray ? { isAccepted: false, headers: {} } : quota.take(time.now, charged ?? task.usedTokens);
      const headers = new Headers(answer.headers);
      const stated = readStatedLimits(headers);
      if (!answer.isAccepted) {
        const retryAfterMs = Number(headers.get("retry-after")) * 1000 || undefined;
        return reply(0, { outcome: "throttled", retryAfterMs, ...stated }, () => retry(task, retryAfterMs));
      }
      const takesMs = latencyMs * between(0.5, 1.5);
      seen.mostInFlight = Math.max(seen.mostInFlight, ++seen.inFlight);
      seen.busyMs += takesMs;
      task.lane.served++;
      time.after(takesMs, () => seen.inFlight--);
      reply(takesMs, { outcome: "served", tokens: task.usedTokens, ...stated }, () => task.lane.running--);
    });
  }

  function retry(task: Task, retryAfterMs: number | undefined) {
    const failure = { code: "RateLimited", summary: "", recourse: { kind: "throttled", retryAfterMs } } as const;
    const progress = { step: 0, attempt: 1, throttles: task.throttles++ };
    const next = afterFailure({} as PlannedStep, progress, failure, random());
    enqueue(task, next.kind === "throttle" ? next.delayMs : 1000);
  }

  async function admit() {
    const assessed = lanes.map(async (lane) => {
      const lines = lane.isBatch ? currentLines(await limiter.linesOf(lane.id), time.now) : [];
      const allowance = lineAllowance(lines, lane.running, time.now);
      return { ...lane, retrying: 0, isThrottled: lines.length > 0, allowance };
    });
    const grants = shareWindow(await Promise.all(assessed), 2 * slots, Math.ceil((2 * slots) / WORKERS));
    // Planned, so that the order in which random numbers are drawn does not depend on Redis.
    time.after(1, () => {
      for (const { lane: id, runs } of grants) {
        const lane = lanes.find((candidate) => candidate.id === id)!;
        for (let run = 0; run < runs && lane.pending > 0; run++) start(lane);
      }
    });
  }

  function admitEachSecond() {
    time.after(1000, admitEachSecond);
    return admit();
  }
  for (let worker = 0; worker < WORKERS; worker++) time.after(between(0, 1000), admitEachSecond);

  function addLane(isBatch: boolean, pending: number) {
    const lane = { id: `${model}-${lanes.length}`, isBatch, pending, running: 0, served: 0 };
    lanes.push(lane);
    time.after(1, admit);
    return lane;
  }

  return {
    rules,
    seen,
    faults,
    addBatch: () => addLane(true, Infinity),
    addSingleRuns: (runs: number) => addLane(false, runs),
    /** Only this simulation's keys, so that others can run beside it. */
    emptyRedis: async () => redis.del(await redis.keys(`*${model}*`)),

    async msUntilServed(lane: SimulatedLane) {
      const from = time.now;
      while (lane.served === 0 && time.now < from + 60_000) await time.runFor(10);
      return time.now - from;
    },

    /** Lets time pass, and gives the figures for that time. `used` is the share of the tighter limit. */
    async run(seconds: number) {
      const before = { ...quota.tally, ...seen };
      await time.runFor(seconds * 1000);
      const after = { ...quota.tally, ...seen };
      const rise = (figure: keyof typeof before) => after[figure] - before[figure];
      return {
        used: Math.max(rise("accepted") / rules.rpm, rise("tokens") / rules.tpm) / (seconds / 60),
        refused: rise("refused") / (rise("accepted") + rise("refused")),
        refusals: rise("refused"),
        callsPerSecond: rise("accepted") / seconds,
        asksPerCall: rise("asks") / rise("accepted"),
        meanInFlight: rise("busyMs") / (seconds * 1000),
      };
    },
  };
}
