package policy

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/connector/record"
)

type (
	names = []string
	row   = map[string]string
)

var (
	testKey        = []byte("key")
	erasedID, kept = strings.Repeat("a", 32), strings.Repeat("b", 32)
	erasedUser     = record.Erasure{Table: "sys_user", Lineage: names{"sys_user"}, Records: names{erasedID, "guest"}}

	incident = record.Schema{Lineage: names{"incident", "task"}, Columns: []record.Column{
		{Name: "notes", Type: "string"},
		{Name: "state", Type: "integer", Choice: true},
		{Name: "state_display", Type: "string"}, // a real column
		{Name: "pin", Type: "glide_encrypted"},
		{Name: "login", Type: "password2"},
		{Name: "api_key", Type: "string"},
		{Name: "caller", Type: "reference", Reference: "sys_user"},
		{Name: "watchers", Type: "glide_list", Reference: "sys_user"},
		{Name: "team", Type: "reference", Reference: "sys_user_group"},
		{Name: "opener.manager.email", Type: "string", Via: names{"sys_user", "sys_user"}},
	}}
)

func mask(table string, columns ...string) config.Table {
	return config.Table{Name: table, Mask: columns}
}

func exclude(table string, columns ...string) config.Table {
	return config.Table{Name: table, Exclude: columns}
}

func limits(entries ...config.Table) *Rules { return NewRules(testKey, entries...) }

func erased(erasures ...record.Erasure) *Rules {
	rules := limits()
	rules.Erasures = erasures
	return rules
}

func erasedColumn(table, column string, classes ...string) *Rules {
	return erased(record.Erasure{Table: table, Columns: names{column}, Classes: classes})
}

func forIncident(rules *Rules) *Policy {
	return rules.For(config.Table{Name: "incident", Marker: "u_stamp", DisplayValues: true}, incident)
}

func TestTreatmentOfAField(t *testing.T) {
	labelledByLogin := limits(mask("sys_user", "name"), exclude("sys_user_group", "code"))
	labelledByLogin.Learn("sys_user", record.Schema{Columns: []record.Column{{Name: "login", Display: true}}})
	labelledByLogin.Learn("sys_user_group", record.Schema{Columns: []record.Column{{Name: "code", Display: true}}})
	for name, c := range map[string]struct {
		rules *Rules
		field string
		want  Treatment
	}{
		"no rule":                         {limits(), "notes", Keep},
		"a mask":                          {limits(mask("incident", "notes")), "notes", Mask},
		"another table's mask":            {limits(mask("problem", "notes")), "notes", Keep},
		"a pattern":                       {limits(mask("inc*", "notes")), "notes", Mask},
		"exclude before mask":             {limits(exclude("*", "notes"), mask("incident", "notes")), "notes", Drop},
		"exclude after mask":              {limits(mask("*", "notes"), exclude("incident", "notes")), "notes", Drop},
		"the key":                         {limits(mask("*", "sys_id")), "sys_id", Keep},
		"the marker":                      {limits(exclude("*", "u_stamp")), "u_stamp", Keep},
		"a masked value's spelling":       {limits(mask("incident", "notes")), "notes:served", Drop},
		"an encrypted column":             {limits(), "pin", Drop},
		"a password":                      {limits(), "login", Drop},
		"a secret name with no type":      {limits(), "u_api_key", Drop},
		"a secret name with a plain type": {limits(), "api_key", Keep},
		"a masked column's label":         {limits(mask("incident", "caller")), "caller_display", Drop},
		"a column named like a label":     {limits(mask("incident", "state")), "state_display", Keep},
		"a label of a masked name":        {limits(mask("sys_user", "name")), "caller_display", Mask},
		"a label of a masked number":      {limits(mask("sys_user", "number")), "watchers_display", Mask},
		"a label that is not the name":    {labelledByLogin, "caller_display", Keep},
		"a label that the dictionary set": {labelledByLogin, "team_display", Drop},
		"a path through a mask":           {limits(mask("incident", "caller")), "caller.email", Mask},
		"a path to a mask":                {limits(mask("sys_user", "email")), "caller.email", Mask},
		"a path to another table":         {limits(mask("sys_user", "email")), "team.email", Keep},
		"a path to a key":                 {limits(mask("sys_user", "sys_id")), "caller.sys_id", Keep},
		"the middle of a path":            {limits(exclude("sys_user", "manager")), "opener.manager.email", Drop},
		"an erased column":                {erasedColumn("incident", "notes"), "notes", Drop},
		"erased from the parent":          {erasedColumn("task", "notes"), "notes", Drop},
		"erased from the archive":         {erasedColumn("ar_incident", "notes"), "notes", Drop},
		"erased from a sibling":           {erasedColumn("problem", "notes"), "notes", Keep},
		"a path to an erased subclass":    {erasedColumn("person", "email", "sys_user"), "caller.email", Drop},
	} {
		assert.Equal(t, c.want, forIncident(c.rules).Of(c.field), name)
	}
}

func TestAPathWithoutADictionaryMayLeadAnywhere(t *testing.T) {
	rules := limits(mask("sys_user", "email"))
	rules.Erasures = []record.Erasure{{Table: "sys_user", Columns: names{"phone"}}}
	p := rules.For(config.Table{Name: "incident"}, record.Schema{Columns: []record.Column{{Name: "caller"}}})
	for field, want := range map[string]Treatment{"caller.email": Mask, "caller.phone": Drop, "caller.title": Keep, "email": Keep} {
		assert.Equal(t, want, p.Of(field), field)
	}
	assert.Equal(t, Keep, rules.For(config.Table{Name: "incident"}, record.Schema{}).Of("caller.email"), "a lost state is no reason to mask")
}

func TestRuleAddsTheChoiceOfColumnsAndLabels(t *testing.T) {
	p := limits(mask("incident", "team")).For(config.Table{Name: "incident", DisplayValues: true, Columns: names{"caller", "team", "state", "u_new"}}, incident)
	for field, want := range map[string]record.Rule{
		"sys_id": {}, "notes": {Drop: true}, "caller": {Label: true}, "team": {Mask: true}, "state": {}, "u_new": {LabelIfOther: true},
	} {
		assert.Equal(t, want, p.Rule(field), field)
	}
	assert.False(t, p.Rule("caller_display").Drop)
	var typed names
	for _, column := range limits(mask("incident", "state")).For(config.Table{Name: "incident", Columns: names{"state", "pin"}}, incident).Columns() {
		typed = append(typed, column.Name+" "+column.Type)
	}
	assert.Equal(t, names{"state string"}, typed)
}

func build(t *testing.T, shape record.Shape, values row) (stored row) {
	payload, err := json.Marshal(values)
	require.NoError(t, err)
	built, err := record.NewParser(payload, record.NewBuilder(shape)).Row()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(built.Payload, &stored))
	return stored
}

func TestWhatAStoredRowLoses(t *testing.T) {
	table := func(rules *Rules, name string) *Policy { return rules.For(config.Table{Name: name}, record.Schema{}) }
	person := erased(erasedUser)
	subclass := erased(record.Erasure{Table: "incident", Lineage: incident.Lineage, Columns: names{"notes"}, Classes: names{"u_outage"}})
	audit := func(table, field string) row {
		return row{"documentkey": kept, "tablename": table, "fieldname": field, "oldvalue": "x", "newvalue": "y"}
	}
	values := names{"newvalue", "oldvalue"}
	for name, c := range map[string]struct {
		policy *Policy
		row    row
		lost   names
	}{
		"an erased reference":        {forIncident(person), row{"caller": erasedID, "caller_display": "x", "caller.title": "y"}, names{"caller.title", "caller_display"}},
		"in capitals":                {forIncident(person), row{"caller": strings.ToUpper(erasedID), "caller_display": "x"}, names{"caller_display"}},
		"under a mask":               {forIncident(person), row{"caller": record.Mask(testKey, []byte(erasedID)), "caller.title": "x"}, names{"caller.title"}},
		"in a list":                  {forIncident(person), row{"watchers": kept + "," + erasedID, "watchers_display": "x"}, names{"watchers_display"}},
		"another reference":          {forIncident(person), row{"caller": kept, "caller_display": "x", "caller.email": "own"}, nil},
		"a short key":                {forIncident(person), row{"caller": "guest", "caller_display": "x"}, names{"caller_display"}},
		"a short key elsewhere":      {forIncident(person), row{"team": "guest", "team_display": "x"}, nil},
		"a path with no reference":   {forIncident(person), row{"caller.email": "own", "caller.title": "x"}, names{"caller.email", "caller.title"}},
		"an equal value elsewhere":   {forIncident(person), row{"team.email": "own"}, nil},
		"the erased class":           {table(subclass, "task"), row{"sys_class_name": "incident", "notes": "x"}, names{"notes"}},
		"its subclass":               {table(subclass, "task"), row{"sys_class_name": "u_outage", "notes": "x"}, names{"notes"}},
		"its sibling":                {table(subclass, "task"), row{"sys_class_name": "problem", "notes": "x"}, nil},
		"an unknown class":           {table(subclass, "task"), row{"notes": "x"}, names{"notes"}},
		"an audit":                   {table(limits(mask("incident", "notes")), "sys_audit"), audit("incident", "state"), nil},
		"an audit of a mask":         {table(limits(mask("incident", "notes")), "sys_audit"), audit("incident", "notes"), values},
		"an audit of a password":     {table(limits(), "sys_audit"), audit("sys_user", "user_password"), values},
		"an audit of a subclass":     {table(subclass, "sys_audit"), audit("u_outage", "notes"), values},
		"a journal of an erased":     {table(person, "sys_journal_field"), row{"element_id": erasedID, "value": "x"}, names{"value"}},
		"a history line":             {table(person, "sys_history_line"), row{"set.id": erasedID, "new": "x"}, names{"new"}},
		"an attachment":              {table(person, "sys_attachment"), row{"table_sys_id": erasedID, "file_name": "x"}, names{"file_name"}},
		"a deleted, limited record":  {table(limits(mask("incident", "notes")), "sys_audit_delete"), row{"tablename": "incident", "payload": "x"}, names{"payload"}},
		"another deleted record":     {table(limits(mask("incident", "notes")), "sys_audit_delete"), row{"tablename": "problem", "payload": "x"}, nil},
		"a password property":        {table(limits(), properties), row{"type": "password2", "value": "x"}, names{"value"}},
		"a plain property":           {table(limits(), properties), row{"name": "a.secret", "type": "string", "value": "x"}, nil},
		"a secret name with no type": {table(limits(), properties), row{"name": "a.secret", "value": "x"}, names{"value"}},
	} {
		stored := build(t, c.policy.Stored(nil, Shown{"email": {"own"}}), c.row)
		lost := slices.DeleteFunc(slices.Sorted(maps.Keys(c.row)), func(field string) bool { return stored[field] != "" })
		assert.ElementsMatch(t, c.lost, lost, name)
	}
}

func TestAStoredMaskIsMaskedAgainOnlyIfKnownToBePlain(t *testing.T) {
	hex := record.Mask(testKey, []byte("x"))
	p := forIncident(limits(mask("incident", "notes")))
	assert.Equal(t, row{"notes": hex}, build(t, p.Stored(nil, nil), row{"notes": "x"}))
	assert.Equal(t, row{"notes": hex}, build(t, p.Stored(nil, nil), row{"notes": hex}))
	assert.Equal(t, row{"notes": record.Mask(testKey, []byte(hex))}, build(t, p.Stored(names{"notes"}, nil), row{"notes": hex}))
	assert.Equal(t, row{"notes": "x"}, build(t, forIncident(NewRules(nil, mask("incident", "notes"))).Stored(nil, nil), row{"notes": "x"}))
}

func TestSuspectsFindWhatMustBeRewritten(t *testing.T) {
	masked := limits(mask("incident", "caller"))
	for _, c := range []struct {
		rules   *Rules
		payload string
		want    bool
	}{
		{masked, `{"caller" : "x"}`, true},
		{masked, `{"caller":""}`, false},
		{masked, `{"caller":null}`, false},
		{masked, `{"caller":"` + record.Mask(testKey, []byte("x")) + `"}`, false},
		{masked, `{"caller_display":"x"}`, true},
		{masked, `{"caller.email":"x"}`, true},
		{limits(), `{"pin":7}`, true},
		{limits(mask("sys_user", "name")), `{"caller_display":"x"}`, true},
		{limits(exclude("sys_user", "email")), `{"caller.email":"x"}`, true},
		{erased(erasedUser), `{"caller":"` + strings.ToUpper(erasedID) + `"}`, true},
		{erased(erasedUser), `{"caller":"` + record.Mask(testKey, []byte(erasedID)) + `"}`, true},
		{erased(erasedUser), `{"caller":"` + kept + `"}`, false},
		{erased(record.Erasure{Table: "sys_user", Records: names{"a/b"}}), `{"caller":"a\/b"}`, true},
	} {
		found := false
		for _, restriction := range forIncident(c.rules).Restrictions() {
			for _, search := range restriction.Suspects {
				spared := search.HasNot != "" && regexp.MustCompile(search.HasNot).MatchString(c.payload)
				found = found || !spared && regexp.MustCompile(search.Has).MatchString(c.payload)
			}
		}
		assert.Equal(t, c.want, found, c.payload)
	}
}

func TestFieldsIncludeWhatTheRulesRead(t *testing.T) {
	fields := func(rules *Rules, table string, columns ...string) names {
		return rules.For(config.Table{Name: table, Columns: columns}, record.Schema{}).Fields()
	}
	assert.Empty(t, fields(limits(), "sys_audit"))
	assert.Subset(t, fields(limits(), "sys_audit", "newvalue"), names{"sys_id", "documentkey", "tablename", "fieldname"})
	assert.Subset(t, fields(limits(), properties, "value"), names{"type", "name"})
	assert.Subset(t, fields(erased(erasedUser), "incident", "a.b.c"), names{"a", "a.b"})
	assert.NotContains(t, fields(limits(), "incident", "a.b.c"), "a")
}

func TestOnlySettingsThatChangeARowChangeTheFingerprint(t *testing.T) {
	plain := forIncident(limits())
	assert.Equal(t, plain.FingerprintOfFormat1(), plain.Fingerprint())
	for name, c := range map[string]struct {
		rules   *Rules
		changes bool
	}{
		"a mask":            {limits(mask("incident", "notes")), true},
		"an exclusion":      {limits(exclude("*", "notes")), true},
		"a masked label":    {limits(mask("sys_user", "name")), true},
		"an unrelated mask": {limits(mask("sys_user", "email")), false},
		"an erasure":        {erasedColumn("sys_user", "name"), false},
		"an unused key":     {NewRules([]byte("other")), false},
	} {
		assert.Equal(t, c.changes, forIncident(c.rules).Fingerprint() != plain.Fingerprint(), name)
	}
	notes := mask("incident", "notes")
	assert.NotEqual(t, forIncident(limits(notes)).Fingerprint(), forIncident(NewRules([]byte("other"), notes)).Fingerprint())
}

func TestLifts(t *testing.T) {
	earlier := limits(mask("incident", "notes")).Limits
	assert.True(t, limits().Lifts(earlier))
	assert.True(t, limits(mask("problem", "notes")).Lifts(earlier))
	assert.False(t, limits(mask("incident", "notes", "state")).Lifts(earlier))
	assert.False(t, limits(exclude("*", "notes")).Lifts(earlier))
}

func TestLimitsEqualTheirSavedForm(t *testing.T) {
	given := limits(config.Table{Name: "incident", Mask: names{}, Exclude: names{"notes"}}).Limits
	text, err := json.Marshal(given)
	require.NoError(t, err)
	var saved []Limit
	require.NoError(t, json.Unmarshal(text, &saved))
	assert.Equal(t, given, saved)
}
