package fault

import (
	"strings"
	"testing"
)

func TestSpelling_IsTypoOf(t *testing.T) {
	for expected, pairs := range map[bool][]string{
		true: {"replcas replicas", "relpicas replicas", "eplicas replicas", "DB_PASWORD DB_PASSWORD", "DB_PASSWD DB_PASSWORD", "IMAGE_TGA IMAGE_TAG",
			"PARAM_FILES PARAM_FILE", "db_host DB_HOST", "imageTag image__tag", "DBHOST DB_HOST", "imgae.tag image__tag", "LOM_ENGINE LOOM_ENGINE"},
		false: {"DB_HOST DB_PORT", "DB_HOST LB_HOST", "ZONE_A ZONE_B", "HOST1 HOST2", "HOST HOST2", "CPU_LIMIT GPU_LIMIT", "APP_MODE APP_NODE",
			"minreplicas maxreplicas", "HTTP_PORT HTTPS_PORT", "INTERNAL_URL EXTERNAL_URL", "HOST DB_HOST", "IMAG_TAGS IMAGE_TAG", "_ -"},
	} {
		for _, pair := range pairs {
			t.Run(pair, func(t *testing.T) {
				typed, intended, _ := strings.Cut(pair, " ")
				if got := ParseSpelling(typed).IsTypoOf(ParseSpelling(intended)); got != expected {
					t.Errorf("got %v, expected %v", got, expected)
				}
			})
		}
	}
}
