import { readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";

/** The unit of the times in /proc, which Linux fixes whatever its own clock's rate. */
const TICKS_PER_SECOND = 100;

export function idleCoreSeconds(): number {
  return cpus().reduce((sum, { times }) => sum + times.idle, 0) / 1000;
}

/** User and system time of a process and of its children, alive or ended: Postgres works in its children. */
export function cpuSeconds(pid: number): number {
  const family = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readStat)
    .filter((stat) => stat.pid === pid || stat.parentPid === pid);
  return family.reduce((sum, { ticks }) => sum + ticks, 0) / TICKS_PER_SECOND;
}

/** The kernel's high-water mark, so no peak can fall between two samples. In millions of bytes. */
export function peakRssMb(pid: number): number {
  const [, kibibytes] = /^VmHWM:\s+(\d+) kB$/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))!;
  return (Number(kibibytes) * 1024) / 1e6;
}

function readStat(pid: string): { pid: number; parentPid: number; ticks: number }[] {
  let stat;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    // It has ended since the folder was listed.
    return [];
  }
  // After the command's name: the state, the parent, nine others, then utime, stime, cutime and cstime.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
  return [{ pid: Number(pid), parentPid: Number(fields[1]), ticks }];
}
