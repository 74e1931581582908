package schemas

import "slices"

// SharableTypes are the types of fault that a node reports as its own, but that can prove to be
// the cause or a symptom of an incident shared by many.
var SharableTypes = []string{
	"power", "thermal", "environment", "node.reboot", "net.link", "net.cable", "net.errors",
	"lustre.conn", "lustre.evict", "lustre.rpc", "lustre.lnet", "nfs", "gpfs.member", "gpfs.unmount", "gpfs.rdma",
	"kernel.hung", "kernel.lockup", "slurm.drain", "slurm.node", "slurm.comm",
	TypeCheckFailed, TypeCheckTimeout,
}

// inwardChecks look only inside the node. Any other, and any script, may depend on a server, the
// fabric or a setting that was pushed to every node.
var inwardChecks = []string{
	"cpu-count", "memory-size", "memory-free", "dimm-count", "memory-ecc", "gpu-count", "pcie-width", "pcie-rate", "pcie-errors",
	"raid", "leftover-processes", "kernel-taint", "gpu-driver", "gpu-ecc", "cpu-speed", "memory-speed",
}

// Sharable reports whether a fault can be folded into a shared incident, whatever its own blame.
func Sharable(faultType, device string) bool {
	if faultType == TypeCheckFailed {
		return !slices.Contains(inwardChecks, device)
	}
	return slices.Contains(SharableTypes, faultType)
}
