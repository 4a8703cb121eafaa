package loss

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/formula/lossmath"
	"github.com/coppice-ml/coppice/internal/sys/parallel"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/train/team"
)

// Settings are the objective and the parameters that objectives and metrics read. The zero value
// of each field, MaxDeltaStep aside, stands for XGBoost's default.
type Settings struct {
	Objective string
	// NumClass is taken from the dataset when it is zero.
	NumClass       int
	ScalePosWeight float64
	// MaxDeltaStep inflates the Hessian of count:poisson, whose default is 0.7. Zero means zero.
	MaxDeltaStep                  float64
	HuberSlope                    float64
	QuantileAlpha, ExpectileAlpha []float64
	TweedieVariancePower          float64
	// AFTDistribution is "normal", "logistic" or "extreme".
	AFTDistribution string
	AFTScale        float64
	// PairMethod is lambdarank_pair_method: "topk" or "mean".
	PairMethod string
	// PairsPerSample is lambdarank_num_pair_per_sample.
	PairsPerSample int
	// NoNormalization, NoScoreNormalization and LinearGain are the opposites of
	// lambdarank_normalization, lambdarank_score_normalization and ndcg_exp_gain.
	NoNormalization, NoScoreNormalization, LinearGain bool
	Seed                                              int
	// KnownClasses, unless 0, lets metrics take labels from it on as classes that training has not seen.
	// Whoever sets it passes on the warning of ReportUnseen.
	KnownClasses int
	// Team is the workers that hold the other shards of the dataset, or nil. All of them must make
	// the same objectives and metrics, and call their methods, in the same order. A shard may be
	// empty, and holds each of its queries whole. BaseScore leaves any error in the Team.
	Team *team.Team
	// Pool, if not nil, sorts the queries while an objective or a metric is made.
	Pool *parallel.Pool
}

var noises = map[string]lossmath.Noise{
	"normal": lossmath.NormalNoise, "logistic": lossmath.LogisticNoise, "extreme": lossmath.ExtremeNoise,
}

// filled puts in the defaults, and rounds numbers to float32, as a model file holds them.
func (s Settings) filled() Settings {
	s.Objective = cmp.Or(s.Objective, task.Regression.DefaultObjective())
	s.AFTDistribution = cmp.Or(s.AFTDistribution, "normal")
	s.PairMethod = cmp.Or(s.PairMethod, "topk")
	s.Pool = cmp.Or(s.Pool, parallel.NewPool(1))
	if s.PairMethod == "topk" {
		s.PairsPerSample = cmp.Or(s.PairsPerSample, 32)
	}
	s.PairsPerSample = cmp.Or(s.PairsPerSample, 1)
	fill := func(value *float64, otherwise float64) { *value = float64(float32(cmp.Or(*value, otherwise))) }
	fill(&s.ScalePosWeight, 1)
	fill(&s.MaxDeltaStep, 0)
	fill(&s.HuberSlope, 1)
	fill(&s.TweedieVariancePower, 1.5)
	fill(&s.AFTScale, 1)
	return s
}

// check looks at filled settings.
func (s Settings) check() error {
	if _, known := gradients[s.Objective]; !known {
		return fmt.Errorf("unknown objective %q; the objectives are %s", s.Objective, strings.Join(ObjectiveNames(), ", "))
	}
	positive := func(v float64) bool { return v > 0 && v <= math.MaxFloat32 }
	levels := func(alphas []float64) bool {
		return slices.IsSorted(alphas) && !slices.ContainsFunc(alphas, func(a float64) bool { return !(a >= 0 && a <= 1) })
	}
	_, knownNoise := noises[s.AFTDistribution]
	for _, rule := range []struct {
		name  string
		value any
		holds bool
		must  string
	}{
		{"num_class", s.NumClass, s.NumClass >= 0 && s.NumClass <= maxClasses, fmt.Sprint("at most ", maxClasses)},
		{"scale_pos_weight", s.ScalePosWeight, positive(s.ScalePosWeight), "above 0"},
		{"max_delta_step", s.MaxDeltaStep, s.MaxDeltaStep >= 0, "0 or more"},
		{"huber_slope", s.HuberSlope, positive(s.HuberSlope), "above 0"},
		{"quantile_alpha", s.QuantileAlpha, levels(s.QuantileAlpha), "from 0 to 1, in ascending order"},
		{"expectile_alpha", s.ExpectileAlpha, levels(s.ExpectileAlpha), "from 0 to 1, in ascending order"},
		{"tweedie_variance_power", s.TweedieVariancePower, isTweediePower(s.TweedieVariancePower), "at least 1 and below 2"},
		{"aft_loss_distribution", s.AFTDistribution, knownNoise, "normal, logistic or extreme"},
		{"aft_loss_distribution_scale", s.AFTScale, positive(s.AFTScale), "above 0"},
		{"lambdarank_pair_method", s.PairMethod, s.PairMethod == "topk" || s.PairMethod == "mean", "topk or mean"},
		{"lambdarank_num_pair_per_sample", s.PairsPerSample, s.PairsPerSample > 0, "1 or more"},
		{"lambdarank_num_pair_per_sample", s.PairsPerSample, s.PairMethod != "mean" || s.PairsPerSample <= 4096, "at most 4096 with the pair method mean"},
	} {
		if !rule.holds {
			return fmt.Errorf("%s is %v, but must be %s", rule.name, rule.value, rule.must)
		}
	}
	return nil
}

func isTweediePower(power float64) bool { return power >= 1 && power < 2 }

// fields maps XGBoost's name for each setting that a model file holds to the setting.
// The booleans are stored negated.
func (s *Settings) fields() map[string]any {
	return map[string]any{
		"num_class":                      &s.NumClass,
		"scale_pos_weight":               &s.ScalePosWeight,
		"max_delta_step":                 &s.MaxDeltaStep,
		"huber_slope":                    &s.HuberSlope,
		"quantile_alpha":                 &s.QuantileAlpha,
		"expectile_alpha":                &s.ExpectileAlpha,
		"tweedie_variance_power":         &s.TweedieVariancePower,
		"aft_loss_distribution":          &s.AFTDistribution,
		"aft_loss_distribution_scale":    &s.AFTScale,
		"lambdarank_pair_method":         &s.PairMethod,
		"lambdarank_num_pair_per_sample": &s.PairsPerSample,
		"lambdarank_normalization":       &s.NoNormalization,
		"lambdarank_score_normalization": &s.NoScoreNormalization,
		"ndcg_exp_gain":                  &s.LinearGain,
	}
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'g', -1, 32) }

// storedNames lists the fields that a model keeps for the objective.
func (s Settings) storedNames() (names []string) {
	objective, fields := task.Of(s.Objective), s.fields()
	if objective.Kind == task.Multiclass {
		names = append(names, "num_class")
	}
	for _, setting := range objective.Settings {
		if fields[setting.Name] != nil {
			names = append(names, setting.Name)
		}
	}
	return names
}

// stored is the objective with its own settings.
func (s Settings) stored() model.Objective {
	stored := model.Objective{Name: s.Objective}
	fields := s.fields()
	for _, name := range s.storedNames() {
		var text string
		switch field := fields[name].(type) {
		case *int:
			text = strconv.Itoa(*field)
		case *float64:
			text = formatNumber(*field)
		case *string:
			text = *field
		case *bool:
			text = map[bool]string{false: "1", true: "0"}[*field]
		case *[]float64:
			items := make([]string, len(*field))
			for i, v := range *field {
				items[i] = formatNumber(v)
			}
			text = "[" + strings.Join(items, ",") + "]"
		}
		if stored.Params == nil {
			stored.Params = map[string]string{}
		}
		stored.Params[name] = text
	}
	return stored
}

// SettingsOf reads the settings back from a model's objective.
func SettingsOf(stored model.Objective) (Settings, error) {
	s := Settings{Objective: task.CurrentName(stored.Name)}
	fields := s.fields()
	for _, name := range s.storedNames() {
		if text, ok := stored.Params[name]; ok && text != task.UnsetCount {
			if err := parseField(fields[name], text); err != nil {
				return s, fmt.Errorf("the model's %s: %w", name, err)
			}
		}
	}
	return s, nil
}

func parseField(field any, text string) (err error) {
	switch field := field.(type) {
	case *int:
		*field, err = strconv.Atoi(text)
	case *float64:
		*field, err = strconv.ParseFloat(text, 64)
	case *string:
		*field = text
	case *bool:
		*field, err = strconv.ParseBool(text)
		*field = !*field
	case *[]float64:
		for _, item := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[](), ", r) }) {
			value, err := strconv.ParseFloat(item, 64)
			if err != nil {
				return err
			}
			*field = append(*field, value)
		}
	}
	return err
}
