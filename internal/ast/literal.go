package ast

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// literal returns the text of a Literal's value.
func literal(value any) string {
	switch v := value.(type) {
	case arrow.Date32:
		return "date '" + v.FormattedString() + "'"
	case arrow.Date64:
		return "date '" + v.FormattedString() + "'"
	case time.Duration:
		return "interval '" + v.String() + "'"
	case arrow.MonthDayNanoInterval:
		return "interval '" + interval(v) + "'"
	case nil:
		return "NULL"
	case []byte:
		return fmt.Sprintf("x'%x'", v)
	case time.Time:
		return "timestamp '" + v.Format(time.RFC3339Nano) + "'"
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return "'" + strings.ReplaceAll(Printable(v.String()), "'", "''") + "'"
	case v.Kind() == reflect.Bool || v.CanInt() || v.CanUint() || v.CanFloat():
		return fmt.Sprint(value)
	}
	return fmt.Sprintf("<%T>", value) // binding refuses it, and it may contain itself
}

func interval(v arrow.MonthDayNanoInterval) string {
	var parts []string
	if v.Months != 0 {
		parts = append(parts, fmt.Sprint(v.Months, " months"))
	}
	if v.Days != 0 {
		parts = append(parts, fmt.Sprint(v.Days, " days"))
	}
	if v.Nanoseconds != 0 || parts == nil {
		parts = append(parts, time.Duration(v.Nanoseconds).String())
	}
	return strings.Join(parts, " ")
}

// Printable escapes what a terminal would act on or cannot show: control characters and bytes that are not UTF-8.
func Printable(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return unquote.Replace(quoted[1 : len(quoted)-1])
}

var unquote = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// DecimalText places the point in a decimal's digits, which may have a sign.
func DecimalText(digits string, scale int) string {
	if scale <= 0 {
		if digits == "0" {
			return digits
		}
		return digits + strings.Repeat("0", -scale)
	}
	magnitude := strings.TrimPrefix(digits, "-")
	padded := strings.Repeat("0", max(scale+1-len(magnitude), 0)) + magnitude
	return digits[:len(digits)-len(magnitude)] + padded[:len(padded)-scale] + "." + padded[len(padded)-scale:]
}
