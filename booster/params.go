package booster

// Params are the settings that shape a model, under XGBoost's names and with its defaults.
// A nil or empty field is unset, so an explicit zero is new(0.0) or new(0):
//
//	booster.Params{Objective: "binary:logistic", Eta: new(0.1), MaxDepth: new(8)}
type Params struct {
	Objective  string
	EvalMetric []string
	NumClass   *int
	BaseScore  *float64
	Seed       *int

	Eta             *float64
	MaxDepth        *int
	MaxLeaves       *int
	GrowPolicy      string
	Gamma           *float64
	Lambda          *float64
	Alpha           *float64
	MinChildWeight  *float64
	MaxDeltaStep    *float64
	MaxBin          *int
	MaxCatToOnehot  *int
	MaxCatThreshold *int
	NumParallelTree *int

	Subsample        *float64
	ColsampleBytree  *float64
	ColsampleBylevel *float64
	ColsampleBynode  *float64

	// MonotoneConstraints maps a feature, by name or by number, to 1 (rising) or -1 (falling).
	MonotoneConstraints map[string]int
	// InteractionConstraints lists the groups of features, by name or by number, that may share a path.
	InteractionConstraints [][]string

	Booster       string
	RateDrop      *float64
	SkipDrop      *float64
	OneDrop       *bool
	SampleType    string
	NormalizeType string

	ScalePosWeight *float64
}
