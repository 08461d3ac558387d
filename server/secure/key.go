package secure

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
)

var (
	errPassphrase = errors.New("the key is encrypted, and tls-key-file-pass is not its passphrase")
	errEncryption = errors.New("the key is encrypted in a way that Redglass cannot read; convert it with `openssl pkey -aes256`")
)

// decryptKey returns a key's PEM without its encryption, if it has any.
func decryptKey(text []byte, passphrase string) ([]byte, error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "ENCRYPTED PRIVATE KEY":
			key, err := decryptPKCS8(block.Bytes, passphrase)
			return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), err
		case x509.IsEncryptedPEMBlock(block): //nolint:staticcheck // weak, but what OpenSSL 1 writes
			key, err := x509.DecryptPEMBlock(block, []byte(passphrase)) //nolint:staticcheck // as above
			if err != nil {
				return nil, errPassphrase
			}
			return pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: key}), nil
		}
	}
	return text, nil
}

// An encryptedKey is RFC 5958's EncryptedPrivateKeyInfo, with the scheme PBES2 of RFC 8018.
type encryptedKey struct {
	Scheme struct {
		ID     asn1.ObjectIdentifier
		Params struct {
			Derivation struct {
				ID     asn1.ObjectIdentifier
				Params struct {
					Salt       []byte
					Iterations int
					KeyLength  int `asn1:"optional"`
					Hash       pkix.AlgorithmIdentifier
				}
			}
			Cipher struct {
				ID asn1.ObjectIdentifier
				IV []byte
			}
		}
	}
	Data []byte
}

// decryptPKCS8 reads what OpenSSL 3 writes for -aes128, -aes192 and -aes256: AES in CBC mode, with a
// key from PBKDF2 and SHA-256.
func decryptPKCS8(der []byte, passphrase string) ([]byte, error) {
	const hmacWithSHA256, aesModes, maxIterations = "1.2.840.113549.2.9", "2.16.840.1.101.3.4.1", 10_000_000
	var e encryptedKey
	_, err := asn1.Unmarshal(der, &e)
	derivation, mode := e.Scheme.Params.Derivation.Params, e.Scheme.Params.Cipher
	keyLen := map[string]int{aesModes + ".2": 16, aesModes + ".22": 24, aesModes + ".42": 32}[mode.ID.String()]
	if err != nil || keyLen == 0 || derivation.Hash.Algorithm.String() != hmacWithSHA256 || derivation.Iterations > maxIterations ||
		len(mode.IV) != aes.BlockSize || len(e.Data)%aes.BlockSize != 0 {
		return nil, errEncryption
	}
	secret, err := pbkdf2.Key(sha256.New, passphrase, derivation.Salt, derivation.Iterations, keyLen)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	cipher.NewCBCDecrypter(block, mode.IV).CryptBlocks(e.Data, e.Data)
	if _, err := x509.ParsePKCS8PrivateKey(e.Data); err != nil { // it passes over the padding
		return nil, errPassphrase
	}
	return e.Data, nil
}
