import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/**
 * Names a running process for all time: a pid is reused, a pid with its start time is not.
 * The name begins with the pid and is safe as a file name. A process that has ended, zombies included, has none.
 *
 * @param {number} pid
 * @returns {string | undefined}
 */
export function identify(pid) {
  const status = process.platform === "linux" ? statusFromProc(pid) : statusFromPs(pid);
  if (!status || status.state.startsWith("Z")) return undefined;
  return `${pid}-${status.started.replaceAll(/\W/g, "")}`;
}

/**
 * @param {string} identity
 * @returns {number | undefined} The pid, only while it still belongs to that very process.
 */
export function livePid(identity) {
  const pid = Number.parseInt(identity, 10);
  return pid > 0 && identify(pid) === identity ? pid : undefined;
}

/** @param {number} pid */
function statusFromProc(pid) {
  let stat;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return undefined;
  }
  // The command's name comes before these fields and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8");
  return { state: fields[0] ?? "", started: `${boot}${fields[19]}` };
}

/** @param {number} pid */
function statusFromPs(pid) {
  const env = { LC_ALL: "C", TZ: "UTC" };
  const { stdout } = spawnSync("/bin/ps", ["-o", "stat=", "-o", "lstart=", "-p", `${pid}`], { encoding: "utf8", env });
  const [state, ...started] = stdout.trim().split(/\s+/);
  return state ? { state, started: started.join("") } : undefined;
}
