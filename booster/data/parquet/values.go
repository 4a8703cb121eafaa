package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/coppice-ml/coppice/booster/data/internal/table"
	"github.com/coppice-ml/coppice/internal/csvtext"
)

const secondsPerDay = 24 * 60 * 60

// setter puts a value that is not null into a column of the block's latest row.
type setter func(block *table.Block, col int, value pq.Value)

// setterFor knows the types of Parquet. Its error completes a sentence about the column.
func setterFor(leaf *pq.Column, logical format.LogicalTypeValue) (setter, error) {
	if leaf.MaxRepetitionLevel() > 0 {
		return nil, errors.New("holds lists, maps or vectors; spread it over columns of its own")
	}
	// Older files declare no logical type, but the library derives one from their annotations.
	if derived := leaf.Type().LogicalType(); logical == nil && derived != nil {
		logical = derived.Value
	}
	if set := logicalSetter(logical); set != nil {
		return set, nil
	}
	switch leaf.Type().Kind() {
	case pq.Boolean:
		return func(b *table.Block, col int, v pq.Value) { b.String(col, strconv.FormatBool(v.Boolean())) }, nil
	case pq.Int32, pq.Int64:
		return func(b *table.Block, col int, v pq.Value) { b.Int(col, integer(v)) }, nil
	case pq.Float:
		return func(b *table.Block, col int, v pq.Value) { b.Float(col, float64(v.Float()), 32) }, nil
	case pq.Double:
		return func(b *table.Block, col int, v pq.Value) { b.Float(col, v.Double(), 64) }, nil
	case pq.Int96:
		return setLegacyTimestamp, nil
	case pq.ByteArray:
		return func(b *table.Block, col int, v pq.Value) { b.Text(col, csvtext.Trim(v.ByteArray())) }, nil
	default:
		return nil, fmt.Errorf("has the type %v; convert it to numbers or strings", leaf.Type())
	}
}

// logicalSetter returns nil for a logical type that is read as its physical type is.
func logicalSetter(logical format.LogicalTypeValue) setter {
	switch t := logical.(type) {
	case *format.NullType:
		return func(b *table.Block, col int, _ pq.Value) { b.Text(col, nil) }
	case *format.IntType:
		if !t.IsSigned {
			return setUnsigned
		}
	case *format.DecimalType:
		return func(b *table.Block, col int, v pq.Value) { setDecimal(b, col, v, int(t.Scale)) }
	case *format.Float16Type:
		return func(b *table.Block, col int, v pq.Value) {
			b.Float(col, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())), 32)
		}
	case *format.DateType:
		return func(b *table.Block, col int, v pq.Value) { b.Time(col, time.Unix(integer(v)*secondsPerDay, 0)) }
	case *format.TimestampType:
		ticks := ticksPerSecond(t.Unit)
		return func(b *table.Block, col int, v pq.Value) {
			b.Time(col, time.Unix(v.Int64()/ticks, v.Int64()%ticks*(1e9/ticks)))
		}
	case *format.TimeType:
		ticks := ticksPerSecond(t.Unit)
		return func(b *table.Block, col int, v pq.Value) {
			b.String(col, time.Unix(0, integer(v)*(1e9/ticks)).UTC().Format("15:04:05.999999999"))
		}
	case *format.UUIDType:
		return func(b *table.Block, col int, v pq.Value) {
			id := v.ByteArray()
			b.String(col, fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
		}
	}
	return nil
}

func integer(v pq.Value) int64 {
	if v.Kind() == pq.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func setUnsigned(b *table.Block, col int, v pq.Value) {
	switch {
	case v.Kind() == pq.Int32:
		b.Int(col, int64(v.Uint32()))
	case v.Int64() >= 0:
		b.Int(col, v.Int64())
	default:
		b.String(col, strconv.FormatUint(v.Uint64(), 10))
	}
}

func setDecimal(b *table.Block, col int, v pq.Value, scale int) {
	var unscaled big.Int
	if v.Kind() == pq.Int32 || v.Kind() == pq.Int64 {
		unscaled.SetInt64(integer(v))
	} else if digits := v.ByteArray(); unscaled.SetBytes(digits).BitLen() == 8*len(digits) && len(digits) > 0 {
		unscaled.Sub(&unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits)))) // Two's complement.
	}
	if scale == 0 {
		b.String(col, unscaled.String())
		return
	}
	value, _ := strconv.ParseFloat(unscaled.String()+"e"+strconv.Itoa(-scale), 64) // Out of range is infinite, which Float reports.
	b.Float(col, value, 64)
}

// setLegacyTimestamp reads INT96, Spark's default: nanoseconds within a day, and a Julian day.
func setLegacyTimestamp(b *table.Block, col int, v pq.Value) {
	const unixEpochJulianDay = 2440588
	words := v.Int96()
	b.Time(col, time.Unix((int64(words[2])-unixEpochJulianDay)*secondsPerDay, int64(words[1])<<32|int64(words[0])))
}

func ticksPerSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.MicroSeconds:
		return 1e6
	}
	return 1e9
}

// halfFloat reads IEEE 754 binary16.
func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}
