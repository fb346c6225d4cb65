package simulator

import "fmt"

// fillRepositories adds repositories in ordinary states: most are linked, and some unrecorded.
func (g *cmdbGenerator) fillRepositories(apps []*application) {
	devOpsApps := map[*application]string{}
	for len(g.Repositories) < g.options.Repositories {
		app := pick(g.rand, apps)
		switch n := g.rand.IntN(10); {
		case n < 2:
			unrecorded(g, app)
		case n < 5 && !g.options.NoDevOps:
			if devOpsApps[app] == "" {
				devOpsApps[app] = g.devOpsApp(app, app.id, "")
			}
			repo := g.repositoryOf(app)
			g.devOpsRepository(repo, devOpsApps[app])
			g.link(app, repo, byDevOps, stated)
		case n < 7:
			g.heldComponent(app, contained)
		default:
			g.heldComponent(app, belowService)
		}
	}
}

const serversPerSite = 40

// A site is a few network devices and databases, and the servers that share them.
type site struct{ devices, databases, servers []string }

// fillRelationships adds infrastructure. Services lead into it, and nothing
// leads from it to a component, so it changes no link.
func (g *cmdbGenerator) fillRelationships() {
	var core []string // the devices of the first site, which every other connects to
	for n := 1; g.counts.relationships < g.options.Relationships; n++ {
		var s site
		for i := range 6 {
			device := g.named(networkGear, fmt.Sprintf("switch%d.site%d.example.com", i+1, n))
			s.devices = append(s.devices, device)
			g.relateWhileShort(device, connectsTo, core...)
		}
		if core == nil {
			core = s.devices
		}
		for range 3 {
			s.databases = append(s.databases, g.discovered(postgres, "postgres"))
		}
		for len(s.servers) < serversPerSite && g.counts.relationships < g.options.Relationships {
			g.addServer(&s)
		}
	}
}

// addServer adds a server with a web server and an application server on it. Half of them serve an application.
func (g *cmdbGenerator) addServer(s *site) {
	server, web, runtime := g.server(), g.discovered(nginx, "nginx"), g.discovered(tomcat, "tomcat")
	if app := pick(g.rand, g.apps); app.service != "" && g.oneIn(2) {
		g.relateWhileShort(app.service, dependsOn, web)
	}
	g.relateWhileShort(web, dependsOn, runtime)
	g.relateWhileShort(web, runsOn, server)
	g.relateWhileShort(runtime, runsOn, server)
	g.relateWhileShort(runtime, dependsOn, s.databases[:1+g.rand.IntN(len(s.databases))]...)
	g.relateWhileShort(server, connectsTo, s.devices...)
	g.relateWhileShort(server, connectsTo, s.servers[max(0, len(s.servers)-g.rand.IntN(12)):]...)
	s.servers = append(s.servers, server)
}

func (g *cmdbGenerator) relateWhileShort(parent, relation string, children ...string) {
	for _, child := range children {
		if g.counts.relationships < g.options.Relationships {
			g.relate(parent, relation, child)
		}
	}
}
