# The mutants of lib/judge that no test kills, and why. Each is named as npm run test:mutation prints it,
# once for each place where it occurs.

- why: Without it, the audit tries more landings. Each is still judged in full.
  mutants:
    coverage/checkpoints.ts:
      - earlier.at(-1)?.approved ?? 0n → earlier.at(-1)?.approved && 0n
      - -1 → +1
      - "[0n] → []"
      - earlier.slice(-MOST_STARTS) → earlier
      - arriving .filter(({ signed }) => signed.grant.supersedes) → arriving
      - entries !== before.entries || approved !== before.approved → true
      - changed → true

- why: A budget for a search, moved by one.
  mutants:
    coverage/checkpoints.ts:
      - failures < MOST_FAILURES → failures <= MOST_FAILURES
    coverage/order.ts:
      - ++deadEnds >= MOST_DEAD_ENDS → ++deadEnds > MOST_DEAD_ENDS

- why: A commit has no known parent only when there is a start, and then nothing is filed under undefined.
  mutants:
    coverage/checkpoints.ts:
      - side < 0 → false

- why: The first policy of a chain is compared with itself, and turns no path.
  mutants:
    coverage/path-status.ts:
      - at > 0 → true
      - at > 0 → at >= 0

- why: More paths are followed from their origin, and those that have not changed fit.
  mutants:
    coverage/path-status.ts:
      - "[...edited, ...listed, ...unlisted].filter( (path) => this.history(pat… → [...edited, ...listed, ...unlisted]"
      - this.history(path).since === at && this.isCode(path) → true
      - this.history(path).since === at && this.isCode(path) → this.history(path).since === at || this.isCode(path)
      - this.history(path).since === at → true

- why: The stretch of policies that it looks through is then empty.
  mutants:
    coverage/path-status.ts:
      - policyId === first → false
      - from >= 0 → true

- why: Only code and policy are told apart from the rest.
  mutants:
    coverage/path-status.ts:
      - '"free" → ""'

- why: The two labels need only differ.
  mutants:
    coverage/edits.ts:
      - '"landed" → ""'
      - '"new" → ""'

- why: A record on the line was approved under the one before it, so asking again finds no usurper.
  mutants:
    coverage/policy-edits.ts:
      - ({ id }) => id → () => undefined

- why: One more turn of the loop finds nothing to do.
  mutants:
    coverage/coverage.ts:
      - at < all.length → at <= all.length
    coverage/policy-edits.ts:
      - at < chain.length → at <= chain.length

- why: No two approvals have one key.
  mutants:
    coverage/signed-manifests.ts:
      - orderOf(a) < orderOf(b) → orderOf(a) <= orderOf(b)

- why: A change that stands in its writing stage is refused for its scope, and never gets here.
  mutants:
    rules/code-in-stage.ts:
      - index < writing → index <= writing

- why: Every ref starts with refs/.
  mutants:
    rules/ref-unambiguous.ts:
      - /^refs\/(heads\/|tags\/|remotes\/)?(.*)/s → /refs\/(heads\/|tags\/|remotes\/)?(.*)/s

- why: It matters only where there is one piece of evidence.
  mutants:
    rules/transition-legal.ts:
      - evidence.some(passed) → evidence.every(passed)

- why: A repeated edit starts from covered content, so the second, looser attempt finds the same.
  mutants:
    coverage/apply.ts:
      - "{ alreadyMade } → {}"

- why: Wording, passed as an argument.
  mutants:
    coverage/demands.ts:
      - '"the policy now demands a reason for a warning about its tests" → ""'
      - '`the policy now demands the check "${describeCheck(missing)}"` → ``'
      - "`a ${workflow} change may now have ${quick_files} files and ${quick_li… → ``"
      - '"the policy now has its tests tried, which format 1 did not do" → ""'
    landing.ts:
      - "`${UPDATE}, and push without force` → ``"

- why: "The fallback is there for the type checker: that value is never missing."
  mutants:
    commit.ts:
      - '"" → "Stryker was here!"'
    coverage/apply.ts:
      - false → true
    coverage/signed-manifests.ts:
      - '"it is not signed" → ""'
    rules/code-in-stage.ts:
      - '"stage" → ""'

- why: "A guard for the type checker: that value is never missing."
  mutants:
    commit.ts:
      - permission?.allows → permission.allows
      - permission?.refuse → permission.refuse
      - approval.statement?.gates → approval.statement.gates
      - approval.statement?.change → approval.statement.change
      - grant.excuses?.some → grant.excuses.some
    coverage/apply.ts:
      - expected?.length → expected.length
      - expected?.every → expected.every
      - actual?.[at] → actual[at]
      - files.contents.get(destination)?.entry → files.contents.get(destination).entry
      - contents.get(edit.source)?.entry → contents.get(edit.source).entry
      - lines !== undefined → true
      - entry !== null → true
    coverage/checkpoints.ts:
      - earlier.at(-1)?.approved → earlier.at(-1).approved
      - files.contents.get(source)?.entry → files.contents.get(source).entry
    coverage/edits.ts:
      - from === undefined → false
    coverage/gaps.ts:
      - blamed.get(key)?.push → blamed.get(key).push
    coverage/groups.ts:
      - origin.contents.get(path)?.entry → origin.contents.get(path).entry
    coverage/path-status.ts:
      - this.shown[at]?.keys → this.shown[at].keys
      - this.shown[at]?.get → this.shown[at].get
      - this.chain[since - 1]?.policy → this.chain[since - 1].policy
      - this.shown[since]?.get → this.shown[since].get
      - this.chain[at - 1]?.policy → this.chain[at - 1].policy
      - this.shown[at]?.keys → this.shown[at].keys
      - this.chain[at]?.grant?.base → this.chain[at]?.grant.base
      - this.chain[at]?.grant → this.chain[at].grant
    coverage/policy-edits.ts:
      - policy && grant → true
      - policy && grant → policy || grant
      - after?.grant?.keeps → after?.grant.keeps
      - after?.grant → after.grant
    coverage/signed-manifests.ts:
      - journal.at(-1)?.event → journal.at(-1).event
      - "!approval?.statement || !grant → !approval?.statement && !grant"
    coverage/weigh.ts:
      - statement?.policy → statement.policy
      - later?.flaw → later.flaw
    facts.ts:
      - after?.files → after.files
    old-reading/coverage.ts:
      - lastToProtect(path)?.files → lastToProtect(path).files
      - edits.at(-1)?.id → edits.at(-1).id
      - statement?.policy → statement.policy
    old-reading/edits.ts:
      - list.at(-1)?.alternatives → list.at(-1).alternatives
      - list.splice(index, 1)[0]?.alternatives → list.splice(index, 1)[0].alternatives
    rules/code-covered.ts:
      - name !== undefined → true
    rules/code-in-stage.ts:
      - scopes.get(change)?.scope → scopes.get(change).scope
      - change.workflow.stages[writing]?.id → change.workflow.stages[writing].id
    rules/journal-grows.ts:
      - before.state?.journal → before.state.journal
      - record.state?.journal.at(-1)?.event → record.state?.journal.at(-1).event
    rules/question-answered.ts:
      - after.workflow.stages.at(-1)?.id → after.workflow.stages.at(-1).id
      - artifactOfKind(change, "spec")?.path → artifactOfKind(change, "spec").path
    rules/record-files.ts:
      - statement?.gates → statement.gates
      - record.artifacts[artifact]?.digest → record.artifacts[artifact].digest
      - statement?.gates → statement.gates
    rules/records-kept.ts:
      - statement?.gates → statement.gates
    rules/transition-legal.ts:
      - workflow.stages.at(-1)?.id → workflow.stages.at(-1).id
      - workflow.stages[to]?.end → workflow.stages[to].end
      - workflow.stages[to]?.writes → workflow.stages[to].writes
      - grantFor(one, id)?.digest → grantFor(one, id).digest
      - entry.evidence?.length → entry.evidence.length
      - journal[at]?.stage → journal[at].stage
      - gates[id]?.digest → gates[id].digest
    coverage/cosigners.ts:
      - grants[0]?.base → grants[0].base
      - manifest[at]?.after → manifest[at].after
    awaited-signers.ts:
      - workflow.stages[gateStageIndex(workflow, RESULT)]?.id → workflow.stages[gateStageIndex(workflow, RESULT)].id
    coverage/branches.ts:
      - landed?.version → landed.version
    coverage/landing-of-group.ts:
      - origin.contents.get(delta.path)?.entry → origin.contents.get(delta.path).entry

- why: An empty default, filled with a text that names no path, commit, rule or approval.
  mutants:
    commit.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    coverage/apply.ts:
      - '"" → "Stryker was here!"'
      - '[] → ["Stryker was here"]'
      - '"" → "Stryker was here!"'
    coverage/checkpoints.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    coverage/coverage.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    coverage/demands.ts:
      - '"" → "Stryker was here!"'
      - '[] → ["Stryker was here"]'
    coverage/file-names.ts:
      - '[] → ["Stryker was here"]'
    coverage/gaps.ts:
      - '[] → ["Stryker was here"]'
    coverage/former-tip.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    coverage/landing-of-group.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    coverage/path-status.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    coverage/policy-edits.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '"" → "Stryker was here!"'
    coverage/target-history.ts:
      - '"" → "Stryker was here!"'
    old-reading/coverage.ts:
      - '[] → ["Stryker was here"]'
      - '"" → "Stryker was here!"'
    old-reading/edits.ts:
      - '[] → ["Stryker was here"]'
    rules/record-files.ts:
      - '"" → "Stryker was here!"'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    rules/records-kept.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'
    rules/ref-unambiguous.ts:
      - '"" → "Stryker was here!"'
      - '[] → ["Stryker was here"]'
      - '"" → "Stryker was here!"'
      - '[] → ["Stryker was here"]'
    rules/transition-legal.ts:
      - '"" → "Stryker was here!"'
      - '"" → "Stryker was here!"'
    rules/journal-grows.ts:
      - '[] → ["Stryker was here"]'
    coverage/order.ts:
      - '[] → ["Stryker was here"]'

- why: A short cut or a cache. The long way gives the same answer.
  mutants:
    commit.ts:
      - list.length > 0 → true
      - list.length > 0 → list.length >= 0
      - list.slice() → list
      - after === current → false
      - code.length > 0 → true
      - code.length > 0 → code.length >= 0
      - "!offending.has(delta.path) → false"
    coverage/coverage.ts:
      - changed.filter((path) => statuses.isCode(path)) → changed
      - all.slice(at, at + GROUPS_AT_ONCE) → all
      - strangers.length === 0 → false
    coverage/edits.ts:
      - superseded.size === 0 → false
    coverage/file-names.ts:
      - departures === 0 → false
    coverage/gaps.ts:
      - uncovered.length === 0 → false
    coverage/groups.ts:
      - code.length === 0 → false
      - outcome.fits → false
      - edits.length === 0 → false
      - edits.length === 0 → false
    coverage/landing-of-group.ts:
      - base !== start → true
      - near.has(old) → false
    coverage/path-status.ts:
      - chain.length === 1 → false
    coverage/weigh.ts:
      - surviving.length === approvals.length → false
    old-reading/coverage.ts:
      - after === before → false
      - after === before → false
    old-reading/edits.ts:
      - joined === delta → false
    rules/code-in-stage.ts:
      - scopes.get(change)?.trust !== trust → true
    rules/one-writer.ts:
      - writers.length < 2 → false
      - owners.length < 2 → false
    rules/question-answered.ts:
      - questions.length === 0 → false
    rules/record-files.ts:
      - record.approvals.length < 2 → false
      - approvals.length < 2 → false
    coverage/target-history.ts:
      - records.length > 0 → true
      - records.length > 0 → records.length >= 0

- why: A shortcut for speed. The last filter keeps only what was reverted or replaced anyway.
  mutants:
    coverage/undone.ts:
      - edits.filter( ({ signed, delta }) => signed.revertedBy?.length || sign… → edits
      - signed.revertedBy?.length || signed.replacedAt?.includes(delta.path) → true
      - undone.length === 0 → false

- why: One more path makes a group with no edits, which nothing asks about.
  mutants:
    coverage/undone.ts:
      - '[] → ["Stryker was here"]'
      - '[] → ["Stryker was here"]'

- why: A type guard. Both fields are set together, and only an edit that has one of them gets here.
  mutants:
    coverage/undone.ts:
      - signed.revertedBy?.some → signed.revertedBy.some
      - signed.replacedAt?.includes → signed.replacedAt.includes

- why: A shortcut for speed. Only landed edits are ever taken out of the manifest.
  mutants:
    coverage/undone.ts:
      - "!grant.manifest.some(({ landed }) => landed) → false"

- why: A shortcut for speed. An approval that supersedes nothing replaces no edit.
  mutants:
    coverage/undone.ts:
      - manifests.filter(({ grant }) => grant.supersedes) → manifests

- why: A bot's edit that adds or deletes a file with listed keys has been refused before its hunks are read.
  mutants:
    coverage/bot-keys.ts:
      - '"" → "Stryker was here!"'
      - '"" → "Stryker was here!"'

- why: A shortcut for speed. A lone signature is its own earliest claim, and its own only version.
  mutants:
    coverage/cosigners.ts:
      - record.approvals.length < 2 → false
      - claims.length < 2 → false
    coverage/signed-manifests.ts:
      - approvals.length > 1 → true
      - approvals.length > 1 → approvals.length >= 1

- why: With no name, no policy gives limits, so there is no bot either way.
  mutants:
    coverage/signed-manifests.ts:
      - name === undefined → false

- why: These fields only complete the type of a grant, whose keeps alone decide anything here.
  mutants:
    coverage/branches.ts:
      - '"" → "Stryker was here!"'
      - '[] → ["Stryker was here"]'
      - '{ gate: "policy" as const, digest: "", previous: [], files: policy.fil… → {}'

- why: Only "past" is told apart from the other moment.
  mutants:
    coverage/stray-policies.ts:
      - '"arriving" → ""'

- why: Only "agent" is told apart from whoever else ran the checks.
  mutants:
    coverage/weigh.ts:
      - '"signer" → ""'

- why: Given no answer, the caller looks in the same map itself.
  mutants:
    coverage/checkpoints.ts:
      - async (path) => landed.get(path) ?? null → () => undefined

- why: A lone approval is the last, and one that has opened a record is signed.
  mutants:
    coverage/signed-manifests.ts:
      - approvals.length === 1 → false
      - lastGrant !== undefined → true
