package model

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const claimRows = "SELECT application_id, repository_id, confidence FROM $.repository_owners"

// graph fills the CMDB from lines such as "A consumes S1". A and B are applications, S... services, D... SDLC components,
// and H... servers. Any other word is a component named acme/<word>, which is a listed repository with that word as its id.
func (w *world) graph(lines ...string) {
	types := map[string]string{"consumes": "t1", "contains": "t2", "uses": "t3", "needs": "t4"}
	w.table("cmdb_rel_type", "sys_id|name", "t1|Consumes::Consumed by", "t2|Contains::Contained By", "t3|Uses::Used by", "t4|Depends on::Used by")
	var relationships, nodes, services, sdlc, components, repositories []string
	for i, line := range lines {
		words := strings.Fields(line)
		relationships = append(relationships, fmt.Sprintf("r%d|%s|%s|%s", i, words[0], words[2], types[words[1]]))
		nodes = append(nodes, words[0], words[2])
	}
	slices.Sort(nodes)
	for _, node := range slices.Compact(nodes) {
		switch node[0] {
		case 'A', 'B', 'H':
		case 'S':
			services = append(services, node+"|"+node)
		case 'D':
			sdlc, repositories = append(sdlc, node+"|acme/"+node), append(repositories, node+"|acme/"+node)
		default:
			components, repositories = append(components, node+"|acme/"+node), append(repositories, node+"|acme/"+node)
		}
	}
	w.table(apps, "sys_id|name", "A|A", "B|B")
	w.table("cmdb_rel_ci", "sys_id|parent|child|type", relationships...)
	w.table("cmdb_ci_service", "sys_id|name", services...)
	w.table("cmdb_ci_sdlc_component", "sys_id|name", sdlc...)
	w.table("cmdb_ci_appl", "sys_id|name", components...)
	w.repositories(repositories...)
}

func TestTheWalk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, c := range map[string]struct{ graph, want string }{
		"an SDLC component":                    {"A contains D1", "A D1"},
		"below a service, of either type":      {"A consumes S1, S1 needs x, B uses S2, S2 needs y", "A x, B y"},
		"four steps, and no more":              {"A consumes S1, S1 needs S2, S2 needs H1, H1 needs x, x needs y, y needs z", "A x, A y"},
		"a cycle":                              {"A consumes S1, S1 needs x, x needs y, y needs x, y needs S1, x needs A", "A x, A y"},
		"not through another application":      {"A consumes S1, S1 needs B, B needs x, A needs B", "B x"},
		"not through another's service":        {"A consumes S1, S1 needs S2, B consumes S2, S2 needs H1, H1 needs x", "B x"},
		"depending on a service":               {"A needs S1, S1 needs x", ""},
		"not into a service another needs":     {"A consumes S1, S1 needs S2, B needs S2, S2 needs x", ""},
		"into a service it alone needs":        {"A consumes S1, S1 needs S2, A needs S2, S2 needs x", "A x"},
		"consuming beats using":                {"A uses S1, B consumes S1, S1 needs x", "B x"},
		"a service that two consume":           {"A consumes S1, B consumes S1, S1 needs x", ""},
		"not below what two reach":             {"A consumes S1, B consumes S2, S1 needs S3, S2 needs S3, S3 needs x", ""},
		"a component that needs another's":     {"A consumes S1, S1 needs x, x needs y, B consumes S2, S2 needs y, y needs z", "A x, B y, B z"},
		"not below what another contains":      {"A consumes S1, S1 needs x, B contains x, x needs y", "B x"},
		"depending on another's component":     {"A needs x, B consumes S1, S1 needs x, A needs D1, B contains D1", "B D1, B x"},
		"a direct child beats a distant one":   {"A needs x, B consumes S1, S1 needs y, y needs x", "A x, B y"},
		"equally near":                         {"A consumes S1, B consumes S2, S1 needs x, S2 needs x", "A x, B x"},
		"nothing below a component of its own": {"A needs x, x needs y", "A x"},
	} {
		w.graph(strings.Split(c.graph, ", ")...)
		w.build()
		got := strings.Join(w.rows("SELECT application_id || ' ' || repository_id FROM silver.app_repo_mapping"), ", ")
		assert.Equal(t, c.want, got, name)
	}
}

func TestEvidenceIsThePathInWords(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.graph("A consumes S1", "S1 needs x", "x needs y", "A contains D1", "B needs x", "A consumes S2", "B consumes S2")
	w.table("sn_devops_app", "sys_id|name|business_app|sdlc_component", "d1|Direct|B", "d2|Built|gone|D1", "d3|Orphan")
	w.table("sn_devops_repository", "sys_id|name|repository_url|app", "p1|acme/one||d1", "p2|two|https://github.com/acme/two.git|d2", "p3|acme/three||d3")
	w.settle()
	w.expect("SELECT repository_id, link_source, confidence, evidence FROM $.repository_owners",
		"x|cmdb_rel_ci|stated|A has the service S1, below which runs the component acme/x",
		"y|cmdb_rel_ci|stated|A has the service S1, 2 steps below which runs the component acme/y",
		"D1|cmdb_rel_ci|stated|A contains the SDLC component acme/D1",
		"acme/one|sn_devops_repository|stated|B has the DevOps application Direct, which has the repository acme/one",
		"acme/two|sn_devops_repository|stated|A has the SDLC component acme/D1, whose DevOps application Built has the repository acme/two")
	shared := "other applications have the service S2 too, so what runs below it belongs to none"
	w.expect("SELECT id, repository, reason FROM $.unlinked", "B|acme/x|the component belongs to another application", "A||"+shared, "B||"+shared)
	w.expect("SELECT repository_id FROM $.ownership_gaps WHERE gap = 'unlinked_repository'", "acme/three")
}

func TestDiscoveredSoftwareAndInferredLinks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.table(apps, "sys_id|name|u_repository_id", "a|A", "b|B|platform/claimed")
	w.table("cmdb_ci_appl", "sys_id|name|sys_class_name|discovery_source|last_discovered",
		"1|nginx|cmdb_ci_nginx_web_server", "2|redis|cmdb_ci_appl|ServiceNow", "3|tomcat|cmdb_ci_appl||2026-01-01", "4|platform/agent|cmdb_ci_appl|ServiceNow",
		"5|typed|cmdb_ci_appl|Manual Entry|2026-01-01", "6|custom|u_microservice", "7|claimed", "8|nginx, or the like", "9|https://portal.example.com/app/login",
		"10|git@github.com:acme/unlisted.git", "11|java|cmdb_ci_appl|ServiceNow")
	var relationships, repositories []string
	for i := range 11 {
		relationships = append(relationships, fmt.Sprintf("r%d|a|%d|Depends on::Used by", i, i+1))
	}
	for _, name := range []string{"nginx", "redis", "tomcat", "agent", "typed", "custom", "claimed"} {
		repositories = append(repositories, name+"|platform/"+name)
	}
	w.table("cmdb_rel_ci", "sys_id|parent|child|type", relationships...)
	w.repositories(repositories...)
	w.remap("default_organization: platform")
	w.settle()
	w.expect(claimRows, "a|agent|stated", "a|typed|inferred", "a|custom|inferred", "a|acme/unlisted|stated", "b|claimed|stated")
	w.expect("SELECT reason FROM $.unlinked WHERE repository IN ('redis', 'claimed', 'java')",
		"discovered software is not linked by its bare name", "the link is only inferred, and another application has a stated one")

	// The platform's linker guesses too, and its guess yields as well.
	w.linker("a", "claimed")
	w.linker("b", "nginx")
	w.expect(claimRows+" WHERE repository_id IN ('claimed', 'nginx')", "b|claimed|stated", "b|nginx|inferred")
}
