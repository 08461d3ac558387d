package server

import (
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
)

func (c *client) setTracking(call *command.Call) error {
	asked, err := c.parseTracking(call.Args[3:])
	if err == nil {
		asked.on, err = parseOnOff(call.Args[2])
	}
	if err == nil && asked.on {
		err = c.caching.mayBecome(asked)
	}
	switch {
	case err != nil:
		return err
	case !asked.on:
		c.server.tracking.forget(c)
	case asked.broadcast && asked.prefixes == nil:
		asked.prefixes = []string{""}
		fallthrough
	default:
		c.server.tracking.enable(c, asked)
	}
	call.Reply.OK()
	return nil
}

func (c *client) parseTracking(opts command.Options) (asked caching, err error) {
	for opts.More() {
		switch {
		case opts.Take("redirect", 1):
			if asked.redirect != 0 {
				return asked, command.Error("ERR A client can only redirect to a single other client")
			}
			if asked.redirect, err = command.ParseInt(opts.Next()); err != nil {
				return asked, err
			}
			if c.server.clients[asked.redirect] == nil {
				return asked, command.Error("ERR The client ID you want redirect to does not exist")
			}
		case opts.Take("prefix", 1):
			asked.prefixes = append(asked.prefixes, string(opts.Next()))
		case opts.Take("bcast", 0):
			asked.broadcast = true
		case opts.Take("optin", 0):
			asked.optIn = true
		case opts.Take("optout", 0):
			asked.optOut = true
		case opts.Take("noloop", 0):
			asked.noLoop = true
		default:
			return asked, command.ErrSyntax
		}
	}
	return asked, nil
}

func (now *caching) mayBecome(asked caching) error {
	const switching = "ERR You can't switch %s before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case asked.prefixes != nil && !asked.broadcast:
		return command.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case now.on && now.broadcast != asked.broadcast:
		return command.Error(strings.Replace(switching, "%s", "BCAST mode on/off", 1))
	case asked.broadcast && (asked.optIn || asked.optOut):
		return command.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case asked.optIn && asked.optOut:
		return command.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case asked.optIn && now.optOut || asked.optOut && now.optIn:
		return command.Error(strings.Replace(switching, "%s", "OPTIN/OPTOUT mode", 1))
	}
	return checkOverlap(now.prefixes, asked.prefixes)
}

// checkOverlap looks only at neighbours in sorted order, where a prefix is next to whatever starts with it.
func checkOverlap(existing, asked []string) error {
	const overlaps = "Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap."
	for _, text := range asked {
		i, _ := slices.BinarySearch(existing, text)
		for _, other := range slices.Concat(existing[:min(i, 1)], existing[max(i-1, 0):min(i+1, len(existing))]) { // the first may be ""
			if strings.HasPrefix(text, other) || strings.HasPrefix(other, text) {
				return command.Errorf(overlaps, text, "an existing", other)
			}
		}
	}
	sorted := slices.Sorted(slices.Values(asked))
	for i := 1; i < len(sorted); i++ {
		if first, second := sorted[i-1], sorted[i]; strings.HasPrefix(second, first) {
			if slices.Index(asked, second) < slices.Index(asked, first) {
				first, second = second, first
			}
			return command.Errorf(overlaps, first, "another provided", second)
		}
	}
	return nil
}

func (c *client) setCaching(call *command.Call) error {
	switch yes, no := command.Is(call.Args[2], "yes"), command.Is(call.Args[2], "no"); {
	case !c.caching.on:
		return command.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case yes && !c.caching.optIn:
		return command.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case no && !c.caching.optOut:
		return command.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !yes && !no:
		return command.ErrSyntax
	}
	c.caching.said = true
	call.Reply.OK()
	return nil
}

// redirection is -1 while tracking is off.
func (now *caching) redirection() int {
	if !now.on {
		return -1
	}
	return now.redirect
}

func (c *client) getRedirect(call *command.Call) error {
	call.Reply.Int(c.caching.redirection())
	return nil
}

func (c *client) trackingInfo(call *command.Call) error {
	w, now := call.Reply, &c.caching
	flags := chosen([]choice{
		{"on", now.on}, {"off", !now.on}, {"bcast", now.broadcast},
		{"optin", now.optIn}, {"caching-yes", now.optIn && now.said}, {"optout", now.optOut}, {"caching-no", now.optOut && now.said},
		{"noloop", now.noLoop}, {"broken_redirect", now.brokenRedirect},
	})
	w.Map(3)
	w.BulkString("flags")
	w.Set(len(flags))
	for _, flag := range flags {
		w.BulkString(flag)
	}
	w.BulkString("redirect")
	w.Int(now.redirection())
	w.BulkString("prefixes")
	w.Array(len(now.prefixes))
	for _, text := range now.prefixes {
		w.BulkString(text)
	}
	return nil
}
