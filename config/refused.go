package config

// refused lists the settings that may have only their default. All are fixed, so only loading has to check.
func refused() []setting {
	return []setting{
		{"socket-mark-id", number(0, maxUint32), "0", fixed, "Redglass does not mark sockets, so firewall rules would miss them"},
		{"unixsocketgroup", anyText(), "", fixed | hidden, "Redglass does not change the socket's group, so the wrong group would have access"},
		{"rdma-port", number(0, 65535), "0", fixed | hidden, "Redglass has no RDMA"},
	}
}

// refusedDirectives are not settings, and have no harmless form.
var refusedDirectives = map[string]problem{
	"loadmodule": "Redglass cannot load modules",
}

// refusal finds a refused setting that is not at its default.
func (c *Config) refusal() (name string, why error) {
	for _, s := range refused() {
		if _, changed := c.Inert[s.name()]; changed {
			return s.name(), problem(s.note)
		}
	}
	return "", nil
}
