package table_test

import (
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/data/parquet"
)

// Users have files like the sample, which parquet.Write made of allKinds. If this fails, mend the code and not the sample.
func TestSampleOfParquetKeepsItsKinds(t *testing.T) {
	rows := parquet.ReadTable("testdata/kinds-v1.parquet", data.TableOptions{})
	wantKinds(t, rows, namesOfKinds)
	wantCSV(t, rows, strings.ReplaceAll(allKinds, "$", ""))
}
