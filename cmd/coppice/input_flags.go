package main

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (r *reader) addLabelFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&r.labels, "label", "l", nil, "the `COLUMN` to predict, by name or by number from 1; repeat it for several targets")
	r.addScoredRowFlags(flags)
}

// addScoredRowFlags adds all that a loss or a score reads of a row, but for its label.
func (r *reader) addScoredRowFlags(flags *pflag.FlagSet) {
	r.addRowFlags(flags)
	flags.StringVar(&r.table.Group, "group", "", "the `COLUMN` of query ids, for ranking")
	flags.StringVar(&r.table.LabelUpper, "label-upper", "", "the `COLUMN` of upper bounds for survival:aft, empty where a time is censored")
}

func (r *reader) addRowFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&r.table.SkipUnlabelled, "skip-unlabelled", false, "leave out the rows whose label is missing, and count them")
	flags.StringVar(&r.table.Weight, "weight", "", "the `COLUMN` of row weights")
}

func (r *reader) addFlags(cmd *cobra.Command) {
	r.flags = cmd.Flags()
	r.flags.StringSliceVar(&r.table.Ignore, "ignore", nil, "`COLUMNS` to leave out, such as ids")
	r.flags.StringSliceVar(&r.table.BaseMargin, "base-margin", nil, "`COLUMNS` of margins to start from, one for each output")

	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&r.format, "format", "", "the `FORMAT`: csv, libsvm, parquet or xlsx (default: by name and content)")
	flags.StringSliceVar(&r.table.Categorical, "categorical", nil, "`COLUMNS` whose numbers are names of categories")
	flags.StringArrayVar(&r.table.Missing, "missing", nil, "a further `TEXT` that means a missing value, such as -999; may be repeated")
	flags.BoolVar(&r.table.LiteralText, "literal-text", false, "take NA, null and the like as names in a column of text")
	flags.StringSliceVar(&r.table.AsIs, "as-is", nil, "`COLUMNS` whose numbers a model takes as they are, though it was trained on another kind")
	flags.StringVar(&r.table.Encoding, "encoding", "", "the `NAME` of the encoding of CSV files, such as windows-1251 or shift_jis")
	flags.StringVar(&r.delimiter, "delimiter", "", "the `CHARACTER` between cells, or the word tab or space")
	flags.StringVar(&r.decimal, "decimal", "", "the decimal `MARK`: . or ,")
	flags.StringVar(&r.table.DateOrder, "date-order", "", "the `ORDER` in dates like 01/02/2024: dmy or mdy")
	flags.IntVar(&r.table.HeaderLine, "header-line", 0, "the `LINE` of the header, from 1")
	flags.BoolVar(&r.table.NoHeader, "no-header", false, "the first row is data")
	flags.StringVar(&r.table.Comment, "comment", "", "the `TEXT` that starts lines to skip, such as #")
	flags.IntVar(&r.table.SkipFooter, "skip-footer", 0, "skip the last `N` lines that are not empty")
	flags.StringVar(&r.sheet, "sheet", "", "the `NAME` of the sheet of a workbook (default: the first)")
	flags.StringVar(&r.absent, "absent", "missing", "the `MEANING` of an entry that a LibSVM row leaves out: missing or zero; a model remembers it")
	flags.IntVar(&r.columns, "columns", 0, "the width `N` of LibSVM training rows (default: by the greatest index)")
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{readingFlag: {}}
		r.flags.AddFlag(flag)
	})
	offer(cmd, "format", "csv", "libsvm", "parquet", "xlsx")
	offer(cmd, "encoding", "utf-8", "utf-16le", "windows-1250", "windows-1251", "windows-1252", "shift_jis", "gb18030", "big5", "euc-kr")
	offer(cmd, "date-order", "dmy", "mdy")
	offer(cmd, "absent", "missing", "zero")
}

func character(flag, text string) (rune, error) {
	switch {
	case text == "":
		return 0, nil
	case text == "tab" || text == `\t`:
		return '\t', nil
	case text == "space":
		return ' ', nil
	case utf8.RuneCountInString(text) > 1:
		return 0, usagef("--%s must be one character, not %q", flag, text)
	}
	return []rune(text)[0], nil
}

// checkFlagsApply refuses a flag that the format would ignore.
func (r *reader) checkFlagsApply(format, path string) (err error) {
	tableOnly := strings.Fields(`label weight group label-upper keep-together skip-unlabelled date-parts by ignore base-margin categorical missing
		literal-text as-is encoding delimiter decimal date-order header-line no-header comment skip-footer`)
	r.flags.Visit(func(flag *pflag.Flag) {
		switch name := flag.Name; {
		case format == "libsvm" && slices.Contains(tableOnly, name):
			err = usagef("--%s does not apply to %s: each line of a LibSVM file holds its own label, weight and query id", name, path)
		case format != "libsvm" && (name == "absent" || name == "columns"), format != "xlsx" && name == "sheet":
			err = usagef("--%s does not apply to %s, which is read as %s", name, path, format)
		}
	})
	return err
}
