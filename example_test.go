package skillroute_test

import (
	"fmt"
	"log"

	"github.com/skillroute/skillroute"
)

func Example() {
	router, err := skillroute.Open(skillroute.Options{SkillDirs: []string{"examples/skills"}})
	if err != nil {
		log.Fatal(err)
	}
	defer router.Close()

	for _, query := range []string{"review this contract for risks", "thanks, carry on"} {
		answer, err := router.Route(skillroute.Request{Query: query})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s:", query)
		for _, result := range answer.Results {
			fmt.Print(" ", result.Skill)
		}
		fmt.Println()
	}
	// Output:
	// review this contract for risks: contract-review
	// thanks, carry on:
}

func Example_fromMemory() {
	router, err := skillroute.Open(skillroute.Options{Skills: []skillroute.Skill{
		{Name: "refunds", Description: "Refund a customer's payment. Use when an order arrived damaged or never came."},
		{Name: "invoices", Description: "Issue an invoice for a customer.", Routing: "anti_patterns: [refund]"},
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer router.Close()

	answer, err := router.Route(skillroute.Request{Query: "refund the customer, the order on this invoice was damaged"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Results[0].Skill)
	fmt.Println(answer.Excluded[0].Skill, "is excluded by", answer.Excluded[0].Reason)
	// Output:
	// refunds
	// invoices is excluded by anti_pattern: refund
}
