package derive_test

import (
	"testing"

	"github.com/inquest-hpc/inquest/deploy/deploytest"
)

func TestMain(m *testing.M) { deploytest.Main(m) }
