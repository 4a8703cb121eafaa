package explore

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
)

// Purpose completes the sentence "This model predicts", in three parts so that the page can stress the subject.
type Purpose struct {
	Before, Subject, After string
	// Scored is set if the page can score the model on a file that is dropped on it.
	Scored bool
}

func purposeOf(m *model.Model) Purpose {
	objective, reading := task.Of(m.Objective.Name), m.Reading()
	p := Purpose{Scored: scores.Takes(m)}
	// Without a header, the labels are only positions.
	if reading.Width == 0 {
		p.Subject = listed(reading.Labels)
	}
	classes := scores.ClassNames(m)
	switch {
	case classes != nil && m.Outputs() == 1 && objective.Predicts != "":
		p.Before, p.Subject, p.After = "the "+objective.Predicts+" that ", cmp.Or(p.Subject, "the label"), " is "+classes[1]
	case classes != nil:
		p.Subject, p.After = cmp.Or(p.Subject, "a class"), " (one of "+listed(classes)+")"
	case objective.Kind == task.Ranking:
		p.Before, p.Subject = "an order of rows by ", cmp.Or(p.Subject, "relevance")
	case objective.Level != "":
		p.Before, p.Subject = "the "+listed(outputNames(m))+" of ", cmp.Or(p.Subject, "a number")
	case objective.Predicts != "":
		p.Before, p.Subject = "the "+objective.Predicts+" for ", cmp.Or(p.Subject, "a row")
	case m.Outputs() > 1:
		p.Subject = cmp.Or(p.Subject, strconv.Itoa(m.Outputs())+" numbers")
	default:
		p.Subject = cmp.Or(p.Subject, "a number")
	}
	return p
}

// listed joins names as in a sentence, and counts those beyond the first few.
func listed(names []string) string {
	const most = 5
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last >= most:
		return strings.Join(names[:most-1], ", ") + " and " + strconv.Itoa(len(names)-most+1) + " more"
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}
