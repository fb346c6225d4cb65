package report

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPeriodsCountBackFromTheNewestData(t *testing.T) {
	newest := time.Date(2020, 3, 31, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{"30d": "2020-03-01", " 2 W": "2020-03-17", "2019-12-24": "2019-12-24", "2020-03-31": "2020-03-31"} {
		period, err := ParsePeriod(text)
		require.NoError(t, err)
		start, err := period.start(newest)
		require.NoError(t, err)
		assert.Equal(t, want, start.Format(time.DateOnly))
	}
	for _, text := range []string{"", "30", "0d", "-3d", "12h", "1m", "99999999999999999999d", "2020-02-30", "01/03/2020"} {
		_, err := ParsePeriod(text)
		assert.ErrorContains(t, err, "such as 30d", text)
	}
	_, err := Period{from: newest.AddDate(0, 0, 1)}.start(newest)
	assert.ErrorContains(t, err, "the newest data is of 2020-03-31")
}

func TestOnlyAllIsAHundredPercent(t *testing.T) {
	assert.Equal(t, 99, Coverage{Repositories: 1000, Owned: 999}.Percent())
	assert.Zero(t, Coverage{}.Percent())
}
