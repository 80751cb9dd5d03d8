const FINISHED =
  "done|complete|completed|finished|implemented|fixed|resolved|all set|good to go|ready (?:to merge|to ship|for review)";
const CLAIM = new RegExp(
  [
    `^\\W*(?:all |everything |task |work )?(?:${FINISHED})\\b`,
    `(?:\\b(?:is|are|been|now|have|has|I|we|all|successfully)|['’](?:s|ve|m|re)) (?:now |all |fully |just |successfully )*(?:${FINISHED})\\b`,
    "\\b(?:implementation|fix|feature|change|refactor|migration) (?:done|complete|completed|finished)\\b",
    "\\b(?:tests?|checks?|build) (?:now |all |are |is )*(?:pass|passes|passed|passing|green)\\b",
    "\\b(?:works now|now works|should now work|everything works)\\b",
    "已(?:经|經)?(?:全部)?(?:完成|修复|修復|实现|實現|解决|解決)|完成了|搞定|(?:测试|測試)(?:已|全部|都)*通[过過]|完了しました|修正しました|완료",
  ].join("|"),
  "i",
);
const HEDGE =
  /\b(?:not|never|nothing|cannot|unless|until|once|when|if|whether)\b|n['’]t\b|[?？]\s*$|[未没沒]/i;

/** Whether a message says that work is finished. It goes by wording, so it can be wrong either way. */
export function claimsCompletion(message: string): boolean {
  const prose = message.replace(/```[\s\S]*?```/g, "");
  return prose
    .split(/(?<=[.!?;])\s+|(?<=[。！？；])|\n|,? but /)
    .some((sentence) => CLAIM.test(sentence) && !HEDGE.test(sentence));
}
