import fc from 'fast-check';

fc.configureGlobal({
  seed: Number(process.env.TEST_SEED ?? 20_260_728),
  numRuns: Number(process.env.TEST_RUNS ?? 300),
});
