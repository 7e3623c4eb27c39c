import { afterAll } from 'vitest';

/** Counts what a job costs, and prints that after the file's tests. `watch` takes each server that the job calls. */
export function tally(job) {
  const [calls, approvals] = [[], new Set()];
  const characters = (side) => calls.reduce((sum, call) => sum + call[side].length, 0).toLocaleString('en');
  afterAll(() => {
    const cost = `${characters('sent')} characters sent, ${characters('received')} received`;
    console.log(`${job}: ${calls.length} calls, ${cost}, ${approvals.size} approvals`);
  });

  return {
    calls,
    approvals,
    watch(reacher) {
      const { callRaw } = reacher;
      reacher.callRaw = async (token, tool, args) => {
        const result = await callRaw(token, tool, args);
        const received = result.content.map(({ text = '' }) => text).join('');
        calls.push({ sent: JSON.stringify(args), received });
        const { approval_url } = JSON.parse(result.content[0].text);
        if (approval_url) approvals.add(approval_url);
        return result;
      };
    },
  };
}
