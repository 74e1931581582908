package schemas

// Verdict is why a run ended.
type Verdict string

// The verdicts.
const (
	VerdictCompleted   Verdict = "completed"
	VerdictRunning     Verdict = "running"
	VerdictNeverRan    Verdict = "never_ran"
	VerdictTimeLimit   Verdict = "time_limit"
	VerdictPreempted   Verdict = "preempted"
	VerdictCancelled   Verdict = "cancelled"
	VerdictOutOfMemory Verdict = "out_of_memory"
	VerdictNodeFault   Verdict = "node_fault"
	VerdictSharedFault Verdict = "shared_fault"
	VerdictApplication Verdict = "application"
	VerdictUnknown     Verdict = "unknown"
)

// Verdicts lists the verdicts in order of precedence: a run gets the first that applies.
func Verdicts() []Verdict {
	return []Verdict{
		VerdictCompleted, VerdictRunning, VerdictNeverRan, VerdictTimeLimit, VerdictPreempted, VerdictCancelled,
		VerdictOutOfMemory, VerdictNodeFault, VerdictSharedFault, VerdictApplication, VerdictUnknown,
	}
}

// Confidence is how well the evidence supports a verdict.
type Confidence string

// The confidences.
const (
	ConfidenceHigh   Confidence = "high"
	ConfidenceMedium Confidence = "medium"
	ConfidenceLow    Confidence = "low"
)

// Effect is what a fault did to a run. It is empty for a run that no fault touched.
type Effect string

// The effects. Killed and hung runs count as hurt.
const (
	// EffectKilled is a run whose verdict is a node fault or a shared fault.
	EffectKilled Effect = "killed"
	// EffectHung is a run that a fault stalled until its time limit or a person ended it.
	EffectHung Effect = "hung"
	// EffectExposed is a run that was on a faulty node, and survived or died of something else.
	EffectExposed Effect = "exposed"
)
