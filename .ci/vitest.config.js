export default { test: { include: [".ci/*.test.ts"], testTimeout: 300_000 } };
