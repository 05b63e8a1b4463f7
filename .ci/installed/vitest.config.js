export default {
  test: { include: [".ci/installed/*.test.ts"], maxWorkers: 2, testTimeout: 300_000 },
};
