// The resident memory of a server and its workers, on Linux.
import { readFileSync, writeFileSync } from 'node:fs';

/** A field of a process's status, or zero if the process has just ended. */
export function statusMb(pid, name) {
  try {
    return Math.round(new RegExp(`${name}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);
  } catch {
    return 0;
  }
}

function isWorker(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('workers/process.js');
  } catch {
    return false;
  }
}

/** The mapped files of its workers are the server's own, and so count once. */
function workersMb(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  // Between its fork and its exec, a child shows all of the server's memory as its own.
  return children.filter(isWorker).reduce((sum, child) => sum + statusMb(child, 'RssAnon'), 0);
}

/** Runs `work`, and resolves to its result and the peaks meanwhile. The server's is exact, and the others are sampled. */
export async function peaksDuring(pid, work) {
  // This resets the kernel's record of the peak to what is in use now.
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = statusMb(pid, 'VmRSS');
  let [together, workers] = [0, 0];
  const sampler = setInterval(() => {
    const now = workersMb(pid);
    [together, workers] = [Math.max(together, statusMb(pid, 'VmRSS') + now), Math.max(workers, now)];
  }, 20);
  const result = await work().finally(() => clearInterval(sampler));
  const server = statusMb(pid, 'VmHWM');
  const peak = Math.max(together, server);
  return { result, peak, server, workers, added: peak - before };
}
