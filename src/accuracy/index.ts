// `surety/accuracy`: labels, scores, and policies whose accepted rows are right at a certified rate.

export { type Certification, certify } from "./certificate/certify.js";
export { type Hint, labelsNeeded, rowsToLabel } from "./certificate/labelling.js";
export type { CertifyOptions, CertifyTarget, Teacher } from "./certificate/options.js";
export { formatCertification } from "./certificate/report.js";
export { certifyThreshold, type Scored } from "./certificate/threshold.js";
export { type ConfidenceFit, confidenceOf, fitConfidence, type Signals } from "./confidence/fit.js";
export { evaluate } from "./evaluation/evaluate.js";
export { type JudgeInput, judge } from "./evaluation/judge.js";
export type { EvalOptions, EvalTarget } from "./evaluation/options.js";
export { evaluationBatch } from "./evaluation/plan.js";
export { EVALUATION, type Evaluation, readEvaluation } from "./evaluation/stored.js";
export type {
  EvalReport,
  EvalResult,
  EvalRow,
  PairedTest,
  ScoredAnswer,
  WrongRow,
} from "./evaluation/types.js";
export { inputKey } from "./labels/drafts.js";
export { readLabels } from "./labels/read.js";
export { saveLabel } from "./labels/save.js";
export type {
  Label,
  LabelInput,
  LabelOptions,
  Labels,
} from "./labels/types.js";
export { writeLabels } from "./labels/write.js";
export { type NearestExamples, type NearestOptions, nearestExamples } from "./nearest/examples.js";
export { loadPolicy, type Policy } from "./policy/policy.js";
export type { Certificate, PolicyResult } from "./policy/types.js";
export { type Audit, auditOf, type Watch, watchBatch } from "./policy/watch.js";
export { formatEvaluation, type ReportFormat } from "./report/format.js";
export {
  type LabellingOptions,
  type StartedLabelling,
  startLabelling,
} from "./review/labelling.js";
export { listReviews } from "./review/list.js";
export type { ReviewTarget } from "./review/own-code.js";
export { countWithoutEvidence } from "./review/reason.js";
export { openReview, type ReviewOptions } from "./review/review.js";
export type { Deciding, Review, Taking } from "./review/review-types.js";
export type {
  Checked,
  FormField,
  Problem,
  ReviewRow,
  ReviewSummary,
  Shown,
} from "./review/types.js";
export { askReview, waitForReview } from "./review/wait.js";
export type { Comparison } from "./score/comparison.js";
export { type Mistake, type Score, type ScorerOptions, scorer } from "./score/scorer.js";
export { binomialAtMost } from "./stats/binomial.js";
export { bootstrap, type Share, wilson } from "./stats/intervals.js";
export { mcnemar } from "./stats/paired.js";
