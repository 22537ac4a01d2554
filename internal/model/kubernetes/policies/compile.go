package policies

import (
	"regexp"
	"slices"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/lru"
)

type definition = admissionregistrationv1.ValidatingAdmissionPolicy

var (
	baseEnvironment = sync.OnceValue(func() *environment.EnvSet {
		return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	})
	// Compiling takes milliseconds, and an audit puts thousands of objects through the same policies.
	compiled = lru.New(1000)
)

type cacheKey struct {
	uid      types.UID
	version  string
	fromFile *definition
}

func validatorOf(policy *definition) validating.Validator {
	// The monitor reads each policy again for every audit, so a stored policy is known by its version.
	key := cacheKey{uid: policy.UID, version: policy.ResourceVersion}
	if policy.UID == "" {
		key.fromFile = policy
	}
	if known, ok := compiled.Get(key); ok {
		return known.(validating.Validator)
	}
	validator := compile(policy)
	compiled.Add(key, validator)
	return validator
}

// compile builds the API server's validator from its parts, without the audit annotations, which deny nothing.
func compile(policy *definition) validating.Validator {
	spec := &policy.Spec
	compiler, err := cel.NewCompositedCompiler(baseEnvironment())
	if err != nil {
		return validating.NewValidator(nil, nil, nil, nil, spec.FailurePolicy, err)
	}
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	evaluatorOf := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		return compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
	}
	for _, variable := range spec.Variables {
		compiler.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression},
			declared, environment.StoredExpressions)
	}
	var conditions []cel.ExpressionAccessor
	for i := range spec.MatchConditions {
		conditions = append(conditions, (*matchconditions.MatchCondition)(&spec.MatchConditions[i]))
	}
	checks, messages := make([]cel.ExpressionAccessor, len(spec.Validations)), make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		checks[i] = &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason}
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	matcher := matchconditions.NewMatcher(evaluatorOf(conditions), spec.FailurePolicy, "policy", "validate", policy.Name)
	return validating.NewValidator(evaluatorOf(checks), matcher, evaluatorOf(nil), evaluatorOf(messages), spec.FailurePolicy, nil)
}

var variableUse = regexp.MustCompile(`\bvariables\.(\w+)`)

// dependsOn reports whether an expression of a policy reads an input: directly, through a variable, or in a match condition.
func dependsOn(policy *definition, expression string, input *regexp.Regexp) bool {
	tainted := map[string]bool{}
	reads := func(expression string) bool {
		uses := variableUse.FindAllStringSubmatch(expression, -1)
		return input.MatchString(expression) || slices.ContainsFunc(uses, func(use []string) bool { return tainted[use[1]] })
	}
	// A variable can use only those before it.
	for _, variable := range policy.Spec.Variables {
		tainted[variable.Name] = reads(variable.Expression)
	}
	return reads(expression) ||
		slices.ContainsFunc(policy.Spec.MatchConditions, func(c admissionregistrationv1.MatchCondition) bool {
			return reads(c.Expression)
		})
}
