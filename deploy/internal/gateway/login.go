package gateway

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/xdg-go/scram"

	"github.com/inquest-hpc/inquest/internal/credentials"
)

// User is the name that every collector logs in with.
const User = "collector"

// PLAIN is as safe inside TLS, and older releases of librdkafka get SCRAM wrong.
const (
	scramMechanism = "SCRAM-SHA-256"
	plainMechanism = "PLAIN"
)

var errWrongLogin = errors.New("wrong user or password")

type logins struct {
	password string
	scram    *scram.Server
}

func loadLogins(passwordFile string) (l logins, err error) {
	// iterations is the least that Kafka's clients accept.
	const iterations = 4096
	if l.password, err = credentials.Read(passwordFile); err != nil {
		return l, err
	}
	client, err := scram.SHA256.NewClient(User, l.password, "")
	if err != nil {
		return l, errors.New(passwordFile + " holds characters that a password may not") // The library's error quotes it.
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
	if err != nil {
		return l, err
	}
	l.scram, err = scram.SHA256.NewServer(func(user string) (scram.StoredCredentials, error) {
		if user != User {
			return scram.StoredCredentials{}, errWrongLogin
		}
		return stored, nil
	})
	return l, err
}

// loginStep takes a client's next message, and says whether that has proved who it is.
type loginStep func(message string) (reply string, proved bool, err error)

// begin returns nil for a mechanism that is not offered.
func (l logins) begin(mechanism string) loginStep {
	switch mechanism {
	case scramMechanism:
		conversation := l.scram.NewConversation()
		return func(message string) (string, bool, error) {
			reply, err := conversation.Step(message)
			return reply, conversation.Valid(), err
		}
	case plainMechanism:
		return func(message string) (string, bool, error) {
			_, given, _ := strings.Cut(message, "\x00")
			if subtle.ConstantTimeCompare([]byte(given), []byte(User+"\x00"+l.password)) != 1 {
				return "", false, errWrongLogin
			}
			return "", true, nil
		}
	}
	return nil
}

// logIn returns nil once the client has proved that it knows the password.
func (s *session) logIn() error {
	var step loginStep
	for proved := false; !proved; {
		r, err := s.next(mostLoginBytes)
		if err != nil {
			return err
		}
		var refusal error
		response := r.ResponseKind()
		switch answer := response.(type) {
		case *kmsg.SASLHandshakeResponse:
			answer.SupportedMechanisms = []string{scramMechanism, plainMechanism}
			if step = s.Keys.logins.begin(r.Request.(*kmsg.SASLHandshakeRequest).Mechanism); step == nil {
				answer.ErrorCode, refusal = kerr.UnsupportedSaslMechanism.Code, errors.New("it logs in with neither SCRAM-SHA-256 nor PLAIN")
			}
		case *kmsg.SASLAuthenticateResponse:
			if step == nil {
				return errors.New("it named no way of logging in")
			}
			var reply string
			reply, proved, err = step(string(r.Request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes))
			if answer.SASLAuthBytes = []byte(reply); err != nil {
				answer.ErrorCode, answer.ErrorMessage, refusal = kerr.SaslAuthenticationFailed.Code, new(errWrongLogin.Error()), errWrongLogin
			}
		default:
			return errors.New("it did not log in")
		}
		if err := errors.Join(refusal, s.answer(r, response)); err != nil {
			return err
		}
	}
	return nil
}
