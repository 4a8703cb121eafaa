package booster

//go:generate go test -run TestParametersPage -update-docs .

// Params are the settings that shape a model, under XGBoost's names and with its defaults.
// A nil or empty field is unset, so an explicit zero is new(0.0) or new(0):
//
//	booster.Params{Objective: "binary:logistic", Eta: new(0.1), MaxDepth: new(8)}
//
// Each field's tag gives its XGBoost name, its default, the values that it allows and, under
// "only", the objectives or the booster that it belongs to. Params encodes as JSON under those names.
type Params struct {
	// # The task

	// Objective is the loss to minimise. When it is unset, the label decides.
	Objective string `json:"objective,omitempty"`
	// EvalMetric lists the scores of the eval sets. Early stopping watches the last one. When it is
	// unset, the objective decides.
	EvalMetric []string `json:"eval_metric,omitempty"`
	// NumClass is the number of classes. When it is unset, the label decides.
	NumClass *int `json:"num_class,omitempty" allow:"[2,65535]" only:"multi:softprob multi:softmax"`
	// BaseScore is the prediction before the first tree. When it is unset, it is estimated from the label.
	BaseScore *float64 `json:"base_score,omitempty"`
	// Seed fixes every random draw: samples of rows and features, noise, thresholds, dropped trees and ranking pairs.
	Seed *int `json:"seed,omitempty" alias:"random_state" default:"0"`

	// # Trees

	// Eta is the learning rate, which shrinks each tree. Lower values need more rounds, and usually
	// end in a better model.
	Eta *float64 `json:"eta,omitempty" alias:"learning_rate" default:"0.3" allow:"[0,)"`
	// MaxDepth is the most splits on the way from the root to a leaf. Zero means 4,096, the most
	// that a model can have.
	MaxDepth *int `json:"max_depth,omitempty" default:"6" allow:"[0,)"`
	// MaxLeaves is the most leaves in a tree. Zero means no limit.
	MaxLeaves *int `json:"max_leaves,omitempty" default:"0" allow:"[0,)"`
	// GrowPolicy is the order of splits: level by level, or the greatest gain first. It matters
	// when MaxLeaves ends the growth. With "symmetric", all nodes of a level get the same split, as
	// in CatBoost; such trees overfit less, and need more rounds.
	GrowPolicy string `json:"grow_policy,omitempty" default:"depthwise" allow:"depthwise lossguide symmetric"`
	// Gamma is the least gain for which a split is made.
	Gamma *float64 `json:"gamma,omitempty" alias:"min_split_loss" default:"0" allow:"[0,)"`
	// Lambda is the L2 penalty on leaf values.
	Lambda *float64 `json:"lambda,omitempty" alias:"reg_lambda" default:"1" allow:"[0,)"`
	// Alpha is the L1 penalty on leaf values.
	Alpha *float64 `json:"alpha,omitempty" alias:"reg_alpha" default:"0" allow:"[0,)"`
	// MinChildWeight is the least sum of Hessians on each side of a split. With squared error and
	// no weights, that is a number of rows.
	MinChildWeight *float64 `json:"min_child_weight,omitempty" default:"1" allow:"[0,)"`
	// MinChildRows is the least number of rows on each side of a split, whatever they weigh. Rows
	// that sampling leaves out, or whose Hessian is 0, do not count.
	MinChildRows *int `json:"min_child_rows,omitempty" default:"0" allow:"[0,4096]"`
	// MaxDeltaStep caps the size of a leaf value before Eta shrinks it. Zero means no cap. For
	// count:poisson the default is 0.7.
	MaxDeltaStep *float64 `json:"max_delta_step,omitempty" default:"0" allow:"[0,)"`
	// MaxBin is the most bins that a numeric feature is cut into. Up to 256, a cell takes one byte.
	MaxBin *int `json:"max_bin,omitempty" default:"256" allow:"[2,65535]"`
	// MaxCatToOnehot is the number of categories from which a feature's splits send a set of
	// categories each way. With fewer, a split parts one category from the rest.
	MaxCatToOnehot *int `json:"max_cat_to_onehot,omitempty" default:"4" allow:"[1,)"`
	// MaxCatThreshold limits how many categories a split may part from the rest.
	MaxCatThreshold *int `json:"max_cat_threshold,omitempty" default:"64" allow:"[1,)"`
	// CatSmooth draws each category towards its node's value, by this much Hessian, before the
	// categories are sorted for a split. So a few rows cannot put a category at either end.
	CatSmooth *float64 `json:"cat_smooth,omitempty" default:"0" allow:"[0,)"`
	// MinCatWeight is the least sum of Hessians that a category needs in a node to be sorted for a
	// split. The lighter ones stay together, with the missing values.
	MinCatWeight *float64 `json:"min_cat_weight,omitempty" default:"0" allow:"[0,)"`
	// AbsentCategories says where a split by sets sends a category that had no training rows in its
	// node: left, or to the side whose value is nearer 0, which predicts new rows better.
	AbsentCategories string `json:"absent_categories,omitempty" default:"left" allow:"left neutral"`
	// NumParallelTree is the number of trees for each output in a round. With sampling, more than
	// one makes a boosted random forest.
	NumParallelTree *int `json:"num_parallel_tree,omitempty" default:"1" allow:"[1,65536]"`
	// MultiStrategy says whether each class, target or quantile gets trees of its own, or all share
	// trees whose leaves hold a value for each. Shared trees make a smaller model.
	MultiStrategy string `json:"multi_strategy,omitempty" default:"one_output_per_tree" allow:"one_output_per_tree multi_output_tree"`

	// # Sampling

	// Subsample is the share of rows that each tree sees.
	Subsample *float64 `json:"subsample,omitempty" default:"1" allow:"(0,1]"`
	// SamplingMethod says how Subsample picks rows: all with the same chance, or those with larger
	// gradients more often, weighted to make up for it. The second loses less at a low share.
	SamplingMethod string `json:"sampling_method,omitempty" default:"uniform" allow:"uniform gradient_based"`
	// ColsampleBytree is the share of features that each tree sees.
	ColsampleBytree *float64 `json:"colsample_bytree,omitempty" default:"1" allow:"(0,1]"`
	// ColsampleBylevel is the share of a tree's features that each level sees.
	ColsampleBylevel *float64 `json:"colsample_bylevel,omitempty" default:"1" allow:"(0,1]"`
	// ColsampleBynode is the share of a level's features that each split sees.
	ColsampleBynode *float64 `json:"colsample_bynode,omitempty" default:"1" allow:"(0,1]"`
	// RandomStrength adds noise to the scores by which splits are chosen, so that the early trees try
	// more features. The noise fades as the model grows. CatBoost's default is 1.
	RandomStrength *float64 `json:"random_strength,omitempty" default:"0" allow:"[0,)"`
	// ExtraTrees tries one random threshold of each numeric feature for a split, in place of all.
	ExtraTrees *bool `json:"extra_trees,omitempty" default:"false"`

	// # Label statistics

	// CatStatsFrom is the number of categories from which a feature is split by each category's
	// mean label and count of rows. A training row's mean comes from the other nine of ten folds, so
	// that thousands of rare categories do not overfit. Zero turns it off.
	CatStatsFrom *int `json:"cat_stats_from,omitempty" default:"0" allow:"[0,)"`
	// CatStatsSmooth draws each of those means towards that of all rows, as so many more rows would.
	CatStatsSmooth *float64 `json:"cat_stats_smooth,omitempty" default:"10" allow:"[0,)"`

	// # Constraints

	// MonotoneConstraints maps a numeric feature, by name or by number from 0, to 1 if the
	// prediction must never fall as the feature rises, or to -1 if it must never rise.
	MonotoneConstraints map[string]int `json:"monotone_constraints,omitempty"`
	// InteractionConstraints lists the groups of features, by name or by number from 0, that may
	// share a path from the root to a leaf.
	InteractionConstraints [][]string `json:"interaction_constraints,omitempty"`

	// # Dropout (DART)

	// Booster is "dart" when each round leaves out some earlier trees. Setting RateDrop or OneDrop
	// chooses it too.
	Booster string `json:"booster,omitempty" default:"gbtree" allow:"gbtree dart"`
	// RateDrop is the share of earlier trees that a round leaves out.
	RateDrop *float64 `json:"rate_drop,omitempty" default:"0" allow:"[0,1]" only:"dart"`
	// SkipDrop is the chance that a round leaves out nothing.
	SkipDrop *float64 `json:"skip_drop,omitempty" default:"0" allow:"[0,1]" only:"dart"`
	// OneDrop leaves out at least one tree in every round that is not skipped.
	OneDrop *bool `json:"one_drop,omitempty" default:"false" only:"dart"`
	// SampleType says whether trees are left out with equal chances, or in proportion to their weights.
	SampleType string `json:"sample_type,omitempty" default:"uniform" allow:"uniform weighted" only:"dart"`
	// NormalizeType says whether a new tree weighs as much as one of those left out, or as all of them.
	NormalizeType string `json:"normalize_type,omitempty" default:"tree" allow:"tree forest" only:"dart"`

	// # Objectives

	// ScalePosWeight multiplies the weight of the rows whose label is 1. For a rare class, try the
	// ratio of negative rows to positive ones.
	ScalePosWeight *float64 `json:"scale_pos_weight,omitempty" default:"1" allow:"(0,)" only:"binary:logistic binary:logitraw reg:logistic reg:squarederror reg:gamma"`
	// HuberSlope is the error at which the loss turns from quadratic to linear. The metric mphe uses it too.
	HuberSlope *float64 `json:"huber_slope,omitempty" default:"1" allow:"(0,)" only:"reg:pseudohubererror mphe"`
	// QuantileAlpha lists the quantiles to predict, ascending: one output each. It is required.
	QuantileAlpha []float64 `json:"quantile_alpha,omitempty" allow:"[0,1]" only:"reg:quantileerror quantile"`
	// RefitLeaves makes each leaf the exact quantile, or the median, of the residuals of its rows,
	// before Eta shrinks it. Fewer rounds are then needed.
	RefitLeaves *bool `json:"refit_leaves,omitempty" default:"false" only:"reg:quantileerror reg:absoluteerror"`
	// LogLabel learns log(1 + label), which suits sales, prices and other labels whose errors grow with them.
	// The model undoes it when it predicts. Metrics during training compare the logarithms.
	LogLabel *bool `json:"log_label,omitempty" default:"false" only:"reg:squarederror reg:absoluteerror reg:pseudohubererror reg:quantileerror"`
	// ExpectileAlpha lists the expectiles to predict, ascending: one output each. It is required.
	ExpectileAlpha []float64 `json:"expectile_alpha,omitempty" allow:"[0,1]" only:"reg:expectileerror expectile"`
	// TweedieVariancePower moves the distribution from Poisson, at 1, towards gamma, at 2.
	TweedieVariancePower *float64 `json:"tweedie_variance_power,omitempty" default:"1.5" allow:"[1,2)" only:"reg:tweedie"`
	// AFTLossDistribution is the distribution of the noise in the logarithm of the survival time.
	AFTLossDistribution string `json:"aft_loss_distribution,omitempty" default:"normal" allow:"normal logistic extreme" only:"survival:aft aft-nloglik"`
	// AFTLossDistributionScale is the scale of that noise.
	AFTLossDistributionScale *float64 `json:"aft_loss_distribution_scale,omitempty" default:"1" allow:"(0,)" only:"survival:aft aft-nloglik"`

	// # Ranking

	// LambdarankPairMethod says how the rows of a query are paired: each of the top rows with all
	// below it, or each row with random others.
	LambdarankPairMethod string `json:"lambdarank_pair_method,omitempty" default:"topk" allow:"topk mean" only:"rank:pairwise rank:ndcg rank:map"`
	// LambdarankNumPairPerSample is the number of top rows for "topk", 32 by default, or of random
	// partners for "mean", 1 by default and at most 4,096.
	LambdarankNumPairPerSample *int `json:"lambdarank_num_pair_per_sample,omitempty" allow:"[1,)" only:"rank:pairwise rank:ndcg rank:map"`
	// LambdarankNormalization damps the gradients of queries that have many pairs.
	LambdarankNormalization *bool `json:"lambdarank_normalization,omitempty" default:"true" only:"rank:pairwise rank:ndcg rank:map"`
	// LambdarankScoreNormalization divides the weight of a pair by the gap between its scores.
	LambdarankScoreNormalization *bool `json:"lambdarank_score_normalization,omitempty" default:"true" only:"rank:pairwise rank:ndcg rank:map"`
	// NDCGExpGain makes the gain of a row 2^label - 1 rather than the label itself.
	NDCGExpGain *bool `json:"ndcg_exp_gain,omitempty" default:"true" only:"rank:pairwise rank:ndcg rank:map ndcg"`
}
