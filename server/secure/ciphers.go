package secure

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ciphers returns those of TLS 1.2 that Go holds to be safe, each with its name in OpenSSL and the
// names of the groups that it is in there. See openssl-ciphers(1).
func ciphers() map[uint16]string {
	const (
		all    = " DEFAULT ALL HIGH ECDH ECDHE EECDH kECDHE kEECDH"
		rsa    = all + " aRSA"
		ecdsa  = all + " ECDSA aECDSA"
		gcm    = " AES AESGCM TLSv1.2"
		chacha = " CHACHA20 TLSv1.2"
		cbc    = " AES CBC SHA SHA1 TLSv1 TLSv1.0"
	)
	return map[uint16]string{
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256:       "ECDHE-ECDSA-AES128-GCM-SHA256 AES128" + ecdsa + gcm,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384:       "ECDHE-ECDSA-AES256-GCM-SHA384 AES256" + ecdsa + gcm,
		tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: "ECDHE-ECDSA-CHACHA20-POLY1305" + ecdsa + chacha,
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA:          "ECDHE-ECDSA-AES128-SHA AES128" + ecdsa + cbc,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA:          "ECDHE-ECDSA-AES256-SHA AES256" + ecdsa + cbc,
		tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256:         "ECDHE-RSA-AES128-GCM-SHA256 AES128" + rsa + gcm,
		tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384:         "ECDHE-RSA-AES256-GCM-SHA384 AES256" + rsa + gcm,
		tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256:   "ECDHE-RSA-CHACHA20-POLY1305" + rsa + chacha,
		tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA:            "ECDHE-RSA-AES128-SHA AES128" + rsa + cbc,
		tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA:            "ECDHE-RSA-AES256-SHA AES256" + rsa + cbc,
	}
}

// emptyGroups are those of OpenSSL that hold none of our ciphers.
const emptyGroups = `aNULL eNULL NULL COMPLEMENTOFALL COMPLEMENTOFDEFAULT LOW MEDIUM EXP EXPORT EXPORT40 EXPORT56 SSLv2 SSLv3
RSA kRSA DH DHE EDH kDHE kEDH ADH aDH kDH AECDH aECDH kECDH DSS aDSS PSK kPSK aPSK kECDHEPSK kDHEPSK kRSAPSK SRP kSRP aSRP KRB5
DES 3DES RC2 RC4 IDEA SEED CAMELLIA CAMELLIA128 CAMELLIA256 ARIA ARIAGCM ARIA128 ARIA256 AESCCM AESCCM8 MD5 SHA256 SHA384`

// parseCiphers reads a list such as "ECDHE+AESGCM:CHACHA20:!aRSA". A term adds the ciphers that are in
// all of its groups. With "-" it removes them, and with "!" for good. Go chooses the order itself,
// so a term that only changes the order has nothing to do.
func parseCiphers(list string) ([]uint16, error) {
	chosen, banned := map[uint16]bool{}, map[uint16]bool{}
	for term := range strings.FieldsFuncSeq(cmp.Or(list, "DEFAULT"), func(r rune) bool { return strings.ContainsRune(":, ;", r) }) {
		if term[0] == '+' || term == "@STRENGTH" {
			continue
		}
		ids, err := ciphersIn(strings.TrimLeft(term, "!-"))
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			banned[id] = banned[id] || term[0] == '!'
			chosen[id] = true
			if banned[id] || term[0] == '-' {
				delete(chosen, id)
			}
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("none of these is on offer: Redglass has the ECDHE ciphers with AES-GCM, ChaCha20, or AES-CBC and SHA-1")
	}
	return slices.Sorted(maps.Keys(chosen)), nil
}

// ciphersIn passes over the name of a cipher that we lack. A group that we do not know is an error,
// since it may be meant to remove one of ours.
func ciphersIn(term string) ([]uint16, error) {
	left := ciphers()
	for name := range strings.SplitSeq(term, "+") {
		lacks := func(_ uint16, names string) bool { return !slices.Contains(strings.Fields(names), name) }
		if lacks(0, emptyGroups+" "+strings.Join(slices.Collect(maps.Values(ciphers())), " ")) && !strings.Contains(name, "-") {
			return nil, fmt.Errorf("Redglass does not know what %q stands for", name) //nolint:staticcheck // it is a name
		}
		maps.DeleteFunc(left, lacks)
	}
	return slices.Collect(maps.Keys(left)), nil
}

// checkCipherSuites accepts a list for TLS 1.3 only if it allows the three that Go always does.
func checkCipherSuites(list string) error {
	for _, id := range []uint16{tls.TLS_AES_128_GCM_SHA256, tls.TLS_AES_256_GCM_SHA384, tls.TLS_CHACHA20_POLY1305_SHA256} {
		if name := tls.CipherSuiteName(id); list != "" && !slices.Contains(strings.Split(list, ":"), name) {
			return fmt.Errorf("%s cannot be turned off; add it, or allow only TLSv1.2 in tls-protocols", name)
		}
	}
	return nil
}
