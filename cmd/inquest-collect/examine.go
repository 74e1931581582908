package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/inquest-hpc/inquest/internal/bus"
	"github.com/inquest-hpc/inquest/internal/doctor"
)

// examine is `config check` and `doctor`. Most mistakes in the settings were found as they were read.
func (o *options) examine(ctx context.Context) error {
	kafka, err := bus.NewWith(o.kafka, o.kafkaFiles)
	if err != nil {
		return err
	}
	defer kafka.Close()
	if o.command != "doctor" {
		fmt.Println("No mistakes found")
		return nil
	}
	exam := &doctor.Exam{}
	exam.Clock(ctx)
	exam.Credentials(ctx, o.flags)
	o.Examine(ctx, exam)
	exam.Kafka(ctx, kafka, o.KafkaUse())
	if o.json {
		return errors.Join(json.NewEncoder(os.Stdout).Encode(exam.Findings), exam.Err())
	}
	fmt.Println(strings.Join(exam.Lines(), "\n"))
	return exam.Err()
}
