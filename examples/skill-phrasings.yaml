# Requests with known answers, which `skillroute test` replays. They never feed the router.
project: site

should_trigger: # each skill must come first for its requests
  design-review:
    - the spacing and typography on the pricing page look off
    - critique the visual hierarchy of this screen
  delight-pass:
    - add some playful animation to the empty states
  qa:
    - find the broken links and failing forms on the site
  verify:
    - run the test suite and prove that the fix works
  email-craft:
    - write a newsletter announcing the launch

should_not_trigger: # these must select nothing
  - thanks, that is all for today
  - what is the capital of Australia
  - review this contract for indemnity risks # contract-review is not on this project's list
